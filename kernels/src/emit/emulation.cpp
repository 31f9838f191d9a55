// Exact emulations of the instructions that only later ISAs have.
#include <cmath>

#include "benchjit/emit/conditions.hpp"
#include "benchjit/emit/scratch.hpp"
#include "emit/instruction.hpp"

namespace benchjit::emit {
namespace {

void spread_high_halves(const Vec& dst, const Vec& from) {
  BENCHJIT_EITHER_FORM(dst.generator(), pshufd, dst, from, 0xf5);
}

// Modulo 2^64, the product of the high halves vanishes and signs don't matter.
void multiply_by_halves(const Vec& dst, const Vec& a, const Vec& b, Scratch& scratch) {
  constexpr Instruction multiply_low_halves = BENCHJIT_INSTRUCTION(pmuludq, commutes);
  const Vec cross = scratch.vec();
  const Vec other = scratch.vec();
  spread_high_halves(cross, a);
  spread_high_halves(other, b);
  apply(multiply_low_halves, cross, cross, b);
  apply(multiply_low_halves, other, other, a);
  add(cross, cross, other);
  shift_left(cross, cross, 32);
  apply(multiply_low_halves, dst, a, b);
  add(dst, dst, cross);
}

}  // namespace

void emulate_64(Binary operation, const Vec& dst, const Vec& a, const Source& b) {
  dst.generator().detours().emulated = true;
  Scratch scratch(a, {dst, b});
  const Vec second = scratch.in_register(b);
  if (operation == Binary::mul) return multiply_by_halves(dst.as(a.type()), a, second, scratch);
  const Vec less = scratch.vec();
  compare(Comparison::less, less, a, second);
  const bool least = operation == Binary::min;
  select_by_bits(dst, less, least ? a : second, least ? second : a);
}

void emulate_abs_s64(const Vec& dst, const Vec& a) {
  dst.generator().detours().emulated = true;
  Scratch scratch(a.as(DataType::s32), {dst});
  const Vec sign = scratch.vec();
  spread_high_halves(sign, a);
  shift_right(sign, sign, 31);
  bit_xor(dst, a, sign);
  sub(dst, dst.as(DataType::s64), sign);
}

// Shifts in zeros, and then extends the sign by flipping the shifted sign bit and subtracting it.
void emulate_shift_right_s64(const Vec& dst, const Vec& a, int bits) {
  dst.generator().detours().emulated = true;
  const Source sign = splat_bits(a, sign_bit(DataType::s64) >> bits);
  shift_right(dst, a.as(DataType::u64), bits);
  bit_xor(dst, dst, sign);
  sub(dst, dst.as(DataType::s64), sign);
}

// Multiplies by three normal powers of two, which together reach any exponent that matters. The one farthest from 1
// comes last, so that only the last product can round.
void emulate_scale(const Vec& dst, const Vec& a, const Source& b) {
  dst.generator().detours().emulated = true;
  const bool single = a.type() == DataType::f32;
  const int fraction_bits = single ? 23 : 52;
  const double bias = single ? 127 : 1023;
  const auto number = [&](double value) {
    return in_memory(a, single ? repeated(static_cast<float>(value)) : repeated(value));
  };
  Scratch scratch(a, {dst, b});
  const Vec exponent = scratch.vec();
  const Vec factor = scratch.vec();
  const Vec later = scratch.vec();
  floor(exponent, scratch(b));
  const auto clamp = [&](const Vec& to, int factors) {
    max(to, exponent, number(factors * (1 - bias)));
    min(to, to, number(factors * bias));
  };
  copy(dst, a);
  for (int factors = 3; factors > 0; --factors) {
    clamp(factor, factors);
    clamp(later, factors - 1);
    sub(factor, factor, later);
    // This sum has the biased exponent in its low bits, and the shift makes a power of two of it.
    add(factor, factor, number(std::ldexp(1, fraction_bits) + bias));
    shift_left(factor, factor.as(single ? DataType::u32 : DataType::u64), fraction_bits);
    mul(dst, dst.as(a.type()), factor);
  }
}

// The high halves decide. Where they are equal, the high half of b - a is the borrow from the low ones.
void emulate_greater_s64(const Vec& dst, const Vec& a, const Vec& b) {
  dst.generator().detours().emulated = true;
  Scratch scratch(a, {dst, b});
  const Vec outcome = scratch.vec();
  const Vec halves = scratch.vec();
  sub(outcome, b.as(DataType::s64), a);
  apply(BENCHJIT_INSTRUCTION(pcmpeqd, commutes), halves, a, b);
  bit_and(outcome, outcome, halves);
  apply(BENCHJIT_INSTRUCTION(pcmpgtd, matters), halves, a, b);
  bit_or(outcome, outcome, halves);
  spread_high_halves(dst, outcome);
}

}  // namespace benchjit::emit
