#include "benchjit/emit/calls.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <iterator>
#include <span>
#include <stdexcept>
#include <string>

namespace benchjit::emit {
namespace {

using Op = Xbyak::Operand;

struct Convention {
  std::span<const int> arguments;
  std::uint32_t kept_general;
  std::uint32_t kept_xmm;  // The xmm registers that a callee preserves. It never preserves their upper lanes.
  int home_bytes;          // The space that a callee may use above its return address.
};

constexpr std::array<int, 6> system_v_arguments{Op::RDI, Op::RSI, Op::RDX, Op::RCX, Op::R8, Op::R9};
constexpr std::array<int, 4> win64_arguments{Op::RCX, Op::RDX, Op::R8, Op::R9};
constexpr std::uint32_t always_kept =
    1U << Op::RBX | 1U << Op::RBP | 1U << Op::R12 | 1U << Op::R13 | 1U << Op::R14 | 1U << Op::R15;
constexpr std::uint32_t xmm6_to_15 = 0xffc0;
constexpr int call_alignment = 16;

Convention convention(Abi abi) {
  if (abi == Abi::system_v) return {system_v_arguments, always_kept, 0, 0};
  return {win64_arguments, always_kept | 1U << Op::RSI | 1U << Op::RDI, xmm6_to_15, 32};
}

// Arguments go through the stack, since one may be in the register that another must end up in.
void pass_arguments(Xbyak::CodeGenerator& g, std::span<const Xbyak::Reg64> arguments, std::span<const int> places) {
  if (arguments.size() > places.size()) {
    throw std::logic_error("this ABI passes at most " + std::to_string(places.size()) + " arguments in registers");
  }
  for (const Xbyak::Reg64& argument : arguments) g.push(argument);
  for (std::size_t left = arguments.size(); left > 0; --left) g.pop(Xbyak::Reg64(places[left - 1]));
}

template <class Make>
void append_claimed(RegisterList& registers, const RegisterPool& pool, Make make) {
  for (std::uint32_t left = pool.live(); left != 0; left &= left - 1) registers.push_back(make(std::countr_zero(left)));
}

}  // namespace

RegisterList at_risk(Abi abi, const RegisterList& live) {
  const Convention rules = convention(abi);
  RegisterList registers;
  std::ranges::copy_if(live, std::back_inserter(registers), [&](const Xbyak::Reg& reg) {
    const std::uint32_t kept = reg.isREG() ? rules.kept_general : reg.isXMM() ? rules.kept_xmm : 0;
    return (kept >> reg.getIdx() & 1) == 0;
  });
  return registers;
}

void call_function(Generator& generator, const Call& call, const RegisterList& live) {
  Generator& g = generator;
  const Convention rules = convention(call.abi);
  RegisterList saved = at_risk(call.abi, live);
  if (call.result) std::erase_if(saved, [&](const Xbyak::Reg& reg) { return reg == *call.result; });
  StackScope scope(g.stack(), saved);
  scope.reserve(rules.home_bytes, call_alignment);
  pass_arguments(g, call.arguments, rules.arguments);
  if (!g.encodes(Encoding::legacy)) g.vzeroupper();  // The function may be SSE code.
  g.call(g.constants().address(repeated(call.function)));
  if (call.result) g.mov(*call.result, g.rax);
}

void call_function(Generator& generator, const Call& call) {
  RegisterList live;
  const int bytes = generator.isa().vector_bytes;
  append_claimed(live, generator.vector_pool(), [&](int index) { return vector_register(index, bytes); });
  append_claimed(live, generator.opmask_pool(), [](int index) { return Xbyak::Opmask(index); });
  append_claimed(live, generator.general_pool(), [](int index) { return Xbyak::Reg64(index); });
  call_function(generator, call, live);
}

}  // namespace benchjit::emit
