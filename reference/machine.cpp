#include "reference/machine.hpp"

#include <algorithm>
#include <stdexcept>

namespace benchjit::reference {
namespace {

// How much of a register a function must give back as it found it.
int bytes_kept_by(Abi abi, const Register& reg) {
  constexpr int rbx = 3;
  constexpr int rbp = 5;
  constexpr int rsi = 6;
  constexpr int rdi = 7;
  const bool windows = abi == Abi::win64;
  if (reg.kind == RegisterKind::opmask) return 0;
  if (reg.kind == RegisterKind::vector) return windows && reg.index >= 6 && reg.index <= 15 ? 16 : 0;
  if (reg.index == rsi || reg.index == rdi) return windows ? 8 : 0;
  return reg.index == rbx || reg.index == rbp || reg.index >= 12 ? 8 : 0;
}

}  // namespace

bool RegisterFile::has(const Register& reg) const {
  if (reg.kind == RegisterKind::vector) return reg.index < vectors && reg.bytes <= vector_bytes;
  return reg.kind == RegisterKind::general || reg.index < opmasks;
}

std::vector<Register> RegisterFile::all() const {
  std::vector<Register> registers;
  registers.reserve(static_cast<std::size_t>(vectors) + static_cast<std::size_t>(opmasks) + 15);
  for (int index = 0; index < vectors; ++index) registers.push_back({RegisterKind::vector, index, vector_bytes});
  for (int index = 0; index < opmasks; ++index) registers.push_back({RegisterKind::opmask, index});
  for (int index = 0; index < 16; ++index) {
    if (index != stack_pointer) registers.push_back({RegisterKind::general, index});
  }
  return registers;
}

std::size_t first_word(const Register& reg) {
  const auto index = static_cast<std::size_t>(reg.index);
  if (reg.kind == RegisterKind::vector) return index * words_per_vector;
  return (reg.kind == RegisterKind::opmask ? first_opmask_word : first_general_word) + index;
}

Machine::Machine(const RegisterFile& file, const MachineState& state) : file_(file) {
  for (const Register& reg : file.all()) std::copy_n(&state[first_word(reg)], words_in(reg), &words_[first_word(reg)]);
  words_[flags_word] = state[flags_word] & status_flags;
  std::copy(state.begin() + first_stack_word, state.end(), words_.begin() + first_stack_word);
}

void Machine::run(const Program& program) {
  for (const Step& step : program) {
    const std::vector<Register>& named = step.registers;
    switch (step.action) {
      case Action::push: std::for_each(named.begin(), named.end(), [&](const Register& reg) { push(reg); }); break;
      case Action::pop: std::for_each(named.rbegin(), named.rend(), [&](const Register& reg) { pop(reg); }); break;
      case Action::overwrite:
        for (const Register& reg : named) overwrite(reg, step.pattern);
        break;
      case Action::call: call(step.abi, named);
    }
  }
}

Register Machine::whole(const Register& reg) const {
  return reg.kind == RegisterKind::vector ? Register{reg.kind, reg.index, file_.vector_bytes} : reg;
}

void Machine::forget_above(const Register& reg, int bytes) {
  for (auto word = static_cast<std::size_t>(bytes) / 8; word < words_in(whole(reg)); ++word) {
    words_[first_word(reg) + word].reset();
  }
}

void Machine::push(const Register& reg) {
  for (std::size_t word = 0; word < words_in(reg); ++word) stack_.push_back(words_[first_word(reg) + word]);
}

// A load zeroes the rest of the register. An SSE load doesn't, but under that ISA a register has no more lanes.
void Machine::pop(const Register& reg) {
  if (stack_.size() < words_in(reg)) throw std::logic_error("the program pops more than it pushes");
  const std::size_t top = stack_.size() - words_in(reg);
  std::fill_n(&words_[first_word(reg)], words_in(whole(reg)), 0);
  std::copy_n(&stack_[top], words_in(reg), &words_[first_word(reg)]);
  stack_.resize(top);
}

void Machine::overwrite(const Register& reg, std::uint64_t pattern) {
  for (std::size_t index = 0; index < words_in(whole(reg)); ++index) {
    Word& word = words_[first_word(reg) + index];
    if (!word) continue;
    switch (reg.kind) {
      case RegisterKind::vector: *word ^= pattern; break;
      case RegisterKind::opmask: *word = ~*word; break;
      case RegisterKind::general: *word += static_cast<std::uint64_t>(static_cast<std::int32_t>(pattern));
    }
  }
}

void Machine::call(Abi abi, const std::vector<Register>& live) {
  for (const Register& reg : file_.all()) {
    int surviving = bytes_kept_by(abi, reg);
    for (const Register& saved : live) {
      if (whole(saved) == reg) surviving = std::max(surviving, saved.bytes);
    }
    forget_above(reg, surviving);
  }
  forget_flags();
}

}  // namespace benchjit::reference
