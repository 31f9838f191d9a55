// Rounding to f16 and the 8-bit floats, whose exponents are shorter than an f32's.
#include <algorithm>
#include <cmath>

#include "emit/narrowing.hpp"

namespace benchjit::emit {
namespace {

// Returns a shifter: a power of two so large that adding it to `size` makes the FPU round `size` to a narrower type,
// with these mantissa bits and this least normal value. The shifter's last place is that type's last place at `size`.
Vec shifter_for(const Vec& size, int mantissa_bits, double least_normal) {
  return mul(max(bit_and(size, splat_bits(size, 0x7f800000)), splat(size, least_normal)),
             splat(size, std::ldexp(1, 23 - mantissa_bits)));
}

Vec rounded_to_f16(Vec size) {
  const Vec shifter = shifter_for(size, 10, 0x1p-14);
  return sub(add(std::move(size), shifter), shifter);
}

// The sum has the rounded f16 significand in its low word, and the shifter's exponent in its high word.
Vec sum_with_f16_shifter(Vec value) {
  Vec size = at_most(65536, abs(std::move(value)));
  const Vec shifter = shifter_for(size, 10, 0x1p-14);
  return add(std::move(size), shifter);
}

// For CPUs without F16C. No intermediate value is an f32 subnormal, which FTZ would make zero.
Vec emulated_f16(Parts parts) {
  // Saturation keeps each lane's sign. It also turns the large integer that a NaN gives below into 0x7fff, an f16 NaN.
  constexpr Instruction saturating_pack = BENCHJIT_INSTRUCTION(packssdw, matters);
  const Vec signs = packed_pairs(saturating_pack, in_integer_registers(parts))[0];
  bit_and(signs, signs, splat_bits(signs, 0x80008000));
  for (Vec& part : parts) part = sum_with_f16_shifter(std::move(part));
  parts = in_integer_registers(std::move(parts));
  for (Vec& part : parts) {
    constexpr std::uint32_t low_word_once_and_high_word_eight_times = 0x00080001;
    constexpr int first_binade = 126;
    const Source weights = splat_bits(part, low_word_once_and_high_word_eight_times);
    part = applied(BENCHJIT_INSTRUCTION(pmaddwd, commutes), std::move(part), weights).as(DataType::s32);
    sub(part, part, splat(part, first_binade << 10));
  }
  return bit_or(std::move(packed_pairs(saturating_pack, std::move(parts))[0]), signs);
}

// The bits of an f8, in s32 lanes. As in oneDNN, it is rounded from an f16.
Vec f8_bits(const Vec& value, DataType stored) {
  const bool is_e5m2 = stored == DataType::f8_e5m2;
  const int mantissa_bits = is_e5m2 ? 2 : 3;
  const double least_normal = is_e5m2 ? 0x1p-14 : 0x1p-6;
  // Overflow is clamped to the code after the greatest value, which is e5m2's infinity and e4m3's NaN.
  Vec size = at_most(is_e5m2 ? 65536 : 480, abs(value));
  size = rounded_to_f16(std::move(size));
  const Vec shifter = shifter_for(size, mantissa_bits, least_normal);
  // The sum's low bits are the rounded significand, and the shifter's exponent gives the f8's exponent.
  Vec steps = bit_and(add(std::move(size), shifter), splat_bits(value, 0xff)).as(DataType::s32);
  const int first_binade = std::ilogb(least_normal) + 127 + 23 - mantissa_bits;
  Vec binades = shift_right(shifter.as(DataType::u32), 23 - mantissa_bits);
  Vec bits = sub(add(std::move(steps), binades), splat(binades, first_binade << mantissa_bits));
  bits =
      select(is_number(value), std::move(bits), in_register(value.generator(), binades.shape(), splat(binades, 0x7f)));
  shift_right(binades, value.as(DataType::u32), 24);
  bit_and(binades, binades, splat(binades, 0x80));
  return bit_or(std::move(bits), binades);
}

}  // namespace

Vec to_f16(Parts parts) {
  Generator& g = parts[0].generator();
  const int half_bytes = parts[0].bytes() / 2;
  if (!g.isa().f16c) return emulated_f16(std::move(parts));
  constexpr std::uint8_t nearest_even = 0;
  for (Vec& part : parts) {
    Vec half = result_for(part).resized(std::max(16, half_bytes));
    g.vcvtps2ph(half, part, nearest_even);
    part = std::move(half);
  }
  return std::move(joined_pairs(std::move(parts), half_bytes)[0]);
}

Vec to_f8(Parts parts, DataType stored) {
  for (Vec& part : parts) part = f8_bits(part, stored);
  return packed_bytes(std::move(parts), DataType::u8);
}

}  // namespace benchjit::emit
