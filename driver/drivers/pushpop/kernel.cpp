#include "driver/drivers/pushpop/kernel.hpp"

#include <algorithm>

#include "benchjit/emit/operations.hpp"
#include "driver/base/vectors.hpp"
#include "driver/drivers/modelled/experiment.hpp"

namespace benchjit::driver {
namespace {

using Overwrite = void (*)(emit::Generator&, const reference::Step&);

emit::Vec whole_vector(emit::Generator& g, int index) { return {g, {g.vector_pool(), index}, g.widest(DataType::f64)}; }

// Overwrites the stack below rsp, as a signal handler may, or an interrupt on Windows.
void scribble_below_rsp(emit::Generator& g) {
  constexpr int red_zone_bytes = 128;
  const emit::StackArea area(g.stack(), red_zone_bytes);
  for (int offset = 0; offset < red_zone_bytes; offset += 16) g.move(g.ptr[area.at(offset)], g.xmm15);
}

// Overwrites the registers in the same way as the model does, without changing the flags.
void scramble(emit::Generator& g, const reference::Step& step) {
  for (const reference::Register& reg : step.registers) {
    if (reg.kind == reference::RegisterKind::vector) {
      const emit::Vec vector = whole_vector(g, reg.index);
      emit::bit_xor(vector, vector, emit::splat_bits(vector, step.pattern));
    } else if (reg.kind == reference::RegisterKind::opmask) {
      g.knotq(Xbyak::Opmask(reg.index), Xbyak::Opmask(reg.index));
    } else {
      const Xbyak::Reg64 general(reg.index);
      g.lea(general, g.ptr[general + static_cast<std::size_t>(static_cast<std::int32_t>(step.pattern))]);
    }
  }
  scribble_below_rsp(g);
}

// The cheapest way to overwrite registers, so that a timing measures mostly the pushes and pops.
void set_to_zero(emit::Generator& g, const reference::Step& step) {
  for (const reference::Register& reg : step.registers) {
    if (reg.kind == reference::RegisterKind::vector) {
      emit::clear(whole_vector(g, reg.index));
    } else if (reg.kind == reference::RegisterKind::opmask) {
      g.kxorq(Xbyak::Opmask(reg.index), Xbyak::Opmask(reg.index), Xbyak::Opmask(reg.index));
    } else {
      g.xor_(Xbyak::Reg32(reg.index), Xbyak::Reg32(reg.index));
    }
  }
}

// A register to count rounds in: one that the program doesn't name and that no call destroys.
std::optional<Xbyak::Reg64> spare_counter(const reference::Program& program) {
  using namespace Xbyak::util;
  for (const Xbyak::Reg64& candidate : {rbx, rbp, r12, r13, r14, r15}) {
    const reference::Register reg{reference::RegisterKind::general, candidate.getIdx()};
    const auto names_it = [&](const reference::Step& step) { return contains(step.registers, reg); };
    if (std::ranges::none_of(program, names_it)) return candidate;
  }
  return std::nullopt;
}

void emit_program(emit::Generator& g, Saver& saver, const reference::Program& program, Overwrite overwrite) {
  for (const reference::Step& step : program) {
    const emit::RegisterList registers = each_of(step.registers, to_xbyak);
    const emit::Abi abi = step.abi == reference::Abi::win64 ? emit::Abi::win64 : emit::Abi::system_v;
    switch (step.action) {
      case reference::Action::push: saver.push(registers); break;
      case reference::Action::pop: saver.pop(registers); break;
      case reference::Action::overwrite: overwrite(g, step); break;
      case reference::Action::call: saver.call(destructive_call(abi, g.isa().isa), registers);
    }
  }
}

}  // namespace

Code generate_pushpop(emit::Generator& generator, Saver& saver, const reference::Program& program) {
  constexpr std::uint32_t line_bytes = 64;
  emit::Generator& g = generator;
  const bool keeps_entry_alignment = !saver.aligns_stack();
  if (keeps_entry_alignment) g.mov(g.rsi, g.rsp);
  const emit::Gpr arguments = g.begin_function();
  if (keeps_entry_alignment) {
    g.and_(g.esi, line_bytes - 1);
    g.lea(g.rsp, g.ptr[g.rsp + g.rsi - line_bytes]);
  }
  emit_experiment(g, arguments,
                  {.state_before = pushpop_before,
                   .state_after = pushpop_after,
                   .counter = spare_counter(program),
                   .watched = [&] { emit_program(g, saver, program, scramble); },
                   .round = [&] { emit_program(g, saver, program, set_to_zero); }});
  if (keeps_entry_alignment) {
    g.and_(g.rsp, -line_bytes);
    g.add(g.rsp, line_bytes);
  }
  return g.end_function();
}

}  // namespace benchjit::driver
