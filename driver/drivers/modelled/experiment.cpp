#include "driver/drivers/modelled/experiment.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "driver/base/random.hpp"
#include "driver/harness/check/checked_call.hpp"

namespace benchjit::driver {
namespace {

std::string hexadecimal(std::uint64_t word) { return fmt::format("{:#018x}", word); }

// Names a word of the machine state: its register (or the flags, or the stack), and its index there.
Mismatch locate(const reference::RegisterFile& file, std::size_t word) {
  const auto at = [](std::string name, std::size_t index) {
    return Mismatch{std::move(name), {static_cast<std::int64_t>(index)}, {}, {}, {}};
  };
  for (const reference::Register& reg : file.all()) {
    const std::size_t index = word - reference::first_word(reg);
    if (index < reference::words_in(reg)) return at(to_xbyak(reg).toString(), index);
  }
  return word == reference::flags_word ? at("flags", 0) : at("stack", word - reference::first_stack_word);
}

using reference::Register;
using reference::RegisterKind;

constexpr int state_word_bytes = sizeof(std::uint64_t);
// The locals start with the state's stack words, so that a push or pop that strays will hit them.
constexpr int rounds_offset = (reference::state_words - reference::first_stack_word) * state_word_bytes;
constexpr int destination_offset = rounds_offset + state_word_bytes;
constexpr int locals_bytes = destination_offset + state_word_bytes;

// Moves the state between the machine and a tensor. It uses none of the verbs that it is there to check.
class StateMover {
 public:
  StateMover(emit::Generator& generator, const Xbyak::Reg64& pointer, const emit::StackArea& locals,
             std::span<const Register> spared)
      : generator_(generator), pointer_(pointer), locals_(locals) {
    std::ranges::copy_if(
        register_file(generator.isa().isa).all(), std::back_inserter(registers_),
        [&](const Register& reg) { return reg != own() && std::ranges::find(spared, reg) == spared.end(); });
  }

  // Loads the state from the tensor that `pointer` points to.
  void load() {
    for (std::size_t index = reference::first_stack_word; index < reference::state_words; ++index) {
      copy_word(on_stack(index), word(index));
    }
    for (const Register& reg : registers_) load(reg);
    g_.push(word(reference::flags_word));
    g_.and_(g_.qword[g_.rsp], reference::status_flags);
    g_.popf();
    load(own());
  }

  // Stores the state to the tensor whose address is in the locals.
  void store() {
    g_.pushf();
    g_.push(pointer_);
    g_.mov(pointer_, g_.ptr[locals_.at(destination_offset + 2 * state_word_bytes)]);
    g_.pop(word(reference::first_word(own())));
    g_.and_(g_.qword[g_.rsp], reference::status_flags);
    g_.pop(word(reference::flags_word));
    for (const Register& reg : registers_) store_register(generator_, place_of(reg), to_xbyak(reg));
    for (std::size_t index = reference::first_stack_word; index < reference::state_words; ++index) {
      copy_word(word(index), on_stack(index));
    }
  }

  // Memory to memory, without a register or flags. Either address may be relative to rsp.
  void copy_word(const Xbyak::Address& to, const Xbyak::Address& from) {
    g_.push(from);
    g_.pop(to);
  }

 private:
  Register own() const { return {RegisterKind::general, pointer_.getIdx()}; }
  Xbyak::Address word(std::size_t index) const { return g_.qword[pointer_ + index * state_word_bytes]; }
  Xbyak::Address on_stack(std::size_t index) const {
    return g_.qword[locals_.at(static_cast<int>(index - reference::first_stack_word) * state_word_bytes)];
  }
  Xbyak::Address place_of(const Register& reg) const {
    return g_.ptr[pointer_ + reference::first_word(reg) * state_word_bytes];
  }

  void load(const Register& reg) { load_register(generator_, to_xbyak(reg), place_of(reg)); }

  emit::Generator& generator_;
  Xbyak::CodeGenerator& g_ = generator_;
  Xbyak::Reg64 pointer_;
  const emit::StackArea& locals_;
  std::vector<Register> registers_;  // Without the pointer.
};

}  // namespace

void fill_state(const Pass& pass, reference::MachineState& state) {
  Random random(derive_seed(pass.seed, "state"));
  for (std::uint64_t& word : state) word = random.next();
  if (pass.index < 2) state[reference::flags_word] = pass.index == 0 ? reference::status_flags : 0;
  state[reference::flags_word] &= reference::status_flags;
}

void write_state(const reference::Machine& model, reference::MachineState& state) {
  for (std::size_t word = 0; word < state.size(); ++word) state[word] = model.word(word).value_or(0);
}

void verify_state(const reference::Machine& model, const reference::MachineState& before,
                  const reference::MachineState& after, Findings& findings) {
  for (std::size_t word = 0; word < after.size(); ++word) {
    const reference::Machine::Word& expected = model.word(word);
    if (!expected) continue;
    ++findings.mismatches.compared;
    if (after[word] == *expected) continue;
    findings.add_mismatch([&] {
      Mismatch mismatch = locate(model.file(), word);
      mismatch.inputs = {{"before", hexadecimal(before[word])}};
      mismatch.expected = hexadecimal(*expected);
      mismatch.got = hexadecimal(after[word]);
      return mismatch;
    });
  }
}

Xbyak::Reg to_xbyak(const Register& reg) {
  if (reg.kind == RegisterKind::general) return Xbyak::Reg64(reg.index);
  if (reg.kind == RegisterKind::opmask) return Xbyak::Opmask(reg.index);
  return emit::vector_register(reg.index, reg.bytes);
}

void load_register(emit::Generator& g, const Xbyak::Reg& reg, const Xbyak::Address& from) {
  if (reg.isREG()) return g.mov(reg, from);
  if (reg.isOPMASK()) return g.kmovq(Xbyak::Opmask(reg.getIdx()), from);
  g.move(Xbyak::Xmm(reg.getKind(), reg.getIdx()), from);
}

void store_register(emit::Generator& g, const Xbyak::Address& to, const Xbyak::Reg& reg) {
  if (reg.isREG()) return g.mov(to, reg);
  if (reg.isOPMASK()) return g.kmovq(to, Xbyak::Opmask(reg.getIdx()));
  g.move(to, Xbyak::Xmm(reg.getKind(), reg.getIdx()));
}

void emit_experiment(emit::Generator& generator, const emit::Gpr& arguments, const Experiment& experiment) {
  emit::Generator& g = generator;
  const emit::StackArea locals(g.stack(), locals_bytes);
  StateMover state(g, arguments, locals, experiment.spared);
  const Xbyak::Address rounds = g.qword[locals.at(rounds_offset)];
  Xbyak::Label round;
  Xbyak::Label watched;
  Xbyak::Label done;

  state.copy_word(rounds, g.qword[arguments + offsetof(ExperimentArguments, rounds)]);
  g.cmp(rounds, 0);
  g.je(watched);
  if (experiment.before_rounds) experiment.before_rounds();
  if (experiment.counter) g.mov(*experiment.counter, rounds);
  // Where a short loop starts within a cache line changes its time.
  g.nop(-g.getSize() % 64);
  g.L(round);
  experiment.round();
  if (experiment.counter) {
    g.dec(*experiment.counter);
  } else {
    g.dec(rounds);
  }
  g.jnz(round);
  g.jmp(done);

  g.L(watched);
  state.copy_word(g.qword[locals.at(destination_offset)], g.qword[tensor_address(arguments, experiment.state_after)]);
  g.mov(arguments, g.ptr[tensor_address(arguments, experiment.state_before)]);
  state.load();
  experiment.watched();
  state.store();
  g.L(done);
}

void ExperimentKernel::run(const Buffers& buffers, Caller* caller) {
  watch(buffers, caller);
  // Under a check, also run two rounds of the loop that will be timed, so that its ABI is checked too.
  if (caller != nullptr) call({buffers.tensors, 2}, caller);
}

void ExperimentKernel::call(const ExperimentArguments& arguments, Caller* caller) const {
  caller != nullptr ? caller->call(code_.entry(), &arguments)
                    : call_with_stack_alignment(code_.entry(), &arguments, stack_alignment_);
}

}  // namespace benchjit::driver
