// Rounding f32 and f64 lanes to the stored type.
#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <limits>

#include "benchjit/emit/conditions.hpp"
#include "benchjit/emit/convert.hpp"
#include "benchjit/emit/memory.hpp"
#include "benchjit/emit/shuffles.hpp"
#include "emit/instruction.hpp"

namespace benchjit::emit {
namespace {

using Parts = std::vector<Vec>;

Condition is_number(const Vec& value) { return compare(Comparison::equal, value, value); }

Vec clamped_without_nan(Vec value, double bound) {
  const Condition number = is_number(value);
  value = keep_where(number, std::move(value));
  const Source low = splat(value, -bound);
  const Source high = splat(value, bound);
  return min(max(std::move(value), low), high);
}

// A NaN with an empty low half, which rounding to bf16 leaves alone.
constexpr std::uint64_t plain_nan = 0x7fc00000;

Vec with_plain_nan(Vec value) {
  const Condition number = is_number(value);
  const Vec nan = in_register(value.generator(), value.shape(), splat_bits(value, plain_nan));
  return select(number, std::move(value), nan);
}

// Replaces each NaN with `bits`. Looking for one takes less than replacing it, and is done for two parts at once.
void replace_nans(const Parts& parts, std::uint64_t bits) {
  std::vector<Condition> found;
  for (std::size_t index = 0; index < parts.size(); index += 2) {
    found.push_back(compare(Comparison::unordered, parts[index], parts[std::min(index + 1, parts.size() - 1)]));
  }
  if_any(parts[0].generator(), std::move(found), [&] {
    for (const Vec& part : parts)
      select(part, compare(Comparison::unordered, part, part), splat_bits(part, bits), part);
  });
}

// Registers that may be changed in place.
void make_temporary(Parts& parts) {
  for (Vec& part : parts) {
    Vec own = result_for(part);
    copy(own, part);
    part = std::move(own);
  }
}

Vec with_constant(Binary operation, double constant, Vec value) {
  const Vec first = in_register(value.generator(), value.shape(), splat(value, constant));
  Vec result = result_for(value);
  compute(operation, result, first, value);
  return result;
}

// Packing instructions work within 16-byte units, which leaves `factor` parts interleaved.
Vec in_part_order(Vec packed, int factor) {
  const int dwords = packed.bytes() / 4;
  const int per_part = dwords / factor;
  const int per_unit = 4 / factor;
  std::array<int, 16> from{};
  for (int dword = 0; dword < dwords; ++dword) {
    const int in_part = dword % per_part;
    from[static_cast<std::size_t>(dword)] = in_part / per_unit * 4 + dword / per_part * per_unit + in_part % per_unit;
  }
  return permute(std::move(packed).as(DataType::u32), std::span(from).first(static_cast<std::size_t>(dwords)),
                 Reuse::frequent);
}

// Packs neighbours; an odd one out stands in for its missing partner.
Parts packed_pairs(const Instruction& pack, Parts parts) {
  Parts packed;
  for (std::size_t index = 0; index < parts.size(); index += 2) {
    const Vec partner = parts[std::min(index + 1, parts.size() - 1)];
    packed.push_back(applied(pack, std::move(parts[index]), partner));
  }
  return packed;
}

// Joins neighbours whose first `live_bytes` count, into whole registers if there are several.
Parts joined_pairs(Parts halves, int live_bytes) {
  if (halves.size() == 1) return halves;
  Parts wholes;
  for (std::size_t index = 0; index < halves.size(); index += 2) {
    const Vec partner = halves[std::min(index + 1, halves.size() - 1)];
    wholes.push_back(concatenate(std::move(halves[index]), partner, live_bytes));
  }
  return wholes;
}

// AVX packs with its 16-byte integer instructions.
Parts in_integer_registers(Parts parts) {
  if (!is_too_wide_for_integers(parts[0])) return parts;
  Parts halves;
  for (Vec& part : parts) {
    Vec high = extract(part, 16, 1);
    halves.push_back(std::move(part).as({high.type(), 16}));
    halves.push_back(std::move(high));
  }
  return halves;
}

// A conversion out of range gives the most negative integer, which is right below the range but not above.
Vec f32_to_s32(Vec value, DataType stored, Values values) {
  if (values == Values::in_range || (values == Values::tame_products && stored != DataType::s32)) {
    return to_integer(std::move(value));
  }
  if (stored != DataType::s32) return to_integer(with_constant(Binary::min, 255, std::move(value)));
  const Condition too_large = compare(Comparison::not_less, value, splat(value, 0x1p31));
  Vec converted = to_integer(std::move(value));
  const Source one = splat(converted, 1);
  if (const auto* all_ones = std::get_if<Vec>(&too_large)) return bit_xor(std::move(converted), *all_ones);
  return compute_where(too_large, Binary::sub, std::move(converted), one);
}

Vec f64_to_s32(Vec value, Values values) {
  if (values != Values::in_range) {
    value = with_constant(Binary::min, std::numeric_limits<std::int32_t>::max(), std::move(value));
  }
  Vec result = result_for(value).as({DataType::s32, std::max(16, value.bytes() / 2)});
  BENCHJIT_EITHER_FORM(value.generator(), cvtpd2dq, result, value);
  return result;
}

// From s32 lanes, with saturation.
Vec packed_bytes(Parts parts, DataType stored) {
  Parts words = packed_pairs(BENCHJIT_INSTRUCTION(packssdw, matters), in_integer_registers(std::move(parts)));
  const Instruction pack =
      stored == DataType::s8 ? BENCHJIT_INSTRUCTION(packsswb, matters) : BENCHJIT_INSTRUCTION(packuswb, matters);
  return in_part_order(std::move(packed_pairs(pack, std::move(words))[0]), 4);
}

Vec to_integers(Parts parts, DataType stored, Values values) {
  if (parts[0].type() == DataType::s32) return packed_bytes(std::move(parts), stored);
  // NaN converts to the most negative integer, which for u8 is as good as 0.
  if ((values == Values::any || values == Values::flushable) && stored != DataType::u8) {
    make_temporary(parts);
    replace_nans(parts, 0);
  }
  if (parts[0].type() == DataType::f64) {
    const int live_bytes = parts[0].bytes() / 2;
    for (Vec& part : parts) part = f64_to_s32(std::move(part), values);
    parts = joined_pairs(std::move(parts), live_bytes);
  } else {
    for (Vec& part : parts) part = f32_to_s32(std::move(part), stored, values);
  }
  return stored == DataType::s32 ? std::move(parts[0]) : packed_bytes(std::move(parts), stored);
}

// high + 1 where the low half is above a tie, or at one with `high` odd.
Vec rounded_high_halves(Vec high, Vec low) {
  Generator& g = high.generator();
  const Source one = splat_bits(high, 1);
  if (g.encodes(Encoding::evex)) {
    constexpr std::uint8_t first_or_second_and_third = 0xf8;
    constexpr std::uint8_t above = 6;
    const Opmask round_up = g.opmask();
    g.vpternlogd(low, high, one.operand(), first_or_second_and_third);
    g.vpcmpuw(round_up, low, splat_bits(low, 0x8000).operand(), above);
    g.vpaddw(Xbyak::Xmm(high) | round_up, high, one.operand());
    return high;
  }
  // Taking 1 from the low half of an even number leaves its top bit set only where it rounds up.
  apply(BENCHJIT_INSTRUCTION(psubusw, matters), low, low, bit_andn(high, one));
  return applied(BENCHJIT_INSTRUCTION(paddw, commutes), std::move(high), shift_right(std::move(low), 15));
}

// Splitting the halves first lets one sequence round both parts.
Vec emulated_bf16(Parts parts) {
  constexpr std::array<std::uint8_t, 16> low_then_high{0, 1, 4, 5, 8, 9, 12, 13, 2, 3, 6, 7, 10, 11, 14, 15};
  const Source split = parts[0].generator().constants().frequent(parts[0].shape(), repeated(low_then_high));
  for (Vec& part : parts) {
    part = applied(BENCHJIT_INSTRUCTION(pshufb, matters), std::move(part), split).as(DataType::bf16);
  }
  Vec high = applied(BENCHJIT_INSTRUCTION(punpckhqdq, matters), parts[0], parts.back());
  Vec low = std::move(packed_pairs(BENCHJIT_INSTRUCTION(punpcklqdq, matters), std::move(parts))[0]);
  return in_part_order(rounded_high_halves(std::move(high), std::move(low)), 2);
}

// The native instruction flushes subnormals, so a register that has one is converted again.
Vec native_bf16(Parts parts, Values values) {
  Generator& g = parts[0].generator();
  Vec result = values == Values::any ? g.vec(parts[0].shape()) : result_for(parts[0]);
  g.vcvtne2ps2bf16(result, parts.back(), parts[0]);
  if (values != Values::any) return result;
  std::vector<Condition> found;
  for (const Vec& part : parts) {
    constexpr std::uint8_t subnormal = 0x20;
    found.emplace_back(g.opmask());
    g.vfpclassps(std::get<Opmask>(found.back()), part, subnormal);
  }
  if_any(g, std::move(found), [&] {
    // NaNs are made quiet, as the instruction makes them, so that a lane's result doesn't depend on its neighbours.
    for (Vec& part : parts) {
      const Condition is_nan = compare(Comparison::unordered, part, part);
      const Vec quiet = bit_or(bit_and(part, splat_bits(part, 0xffff0000)), splat_bits(part, plain_nan));
      part = select(is_nan, quiet, part);
    }
    copy(result, emulated_bf16(std::move(parts)));
  });
  return result;
}

Vec to_bf16(Parts parts, Values values) {
  if (parts[0].generator().isa().bf16) return native_bf16(std::move(parts), values);
  if (values == Values::any || values == Values::flushable) {
    make_temporary(parts);
    replace_nans(parts, plain_nan);
  }
  return emulated_bf16(in_integer_registers(std::move(parts)));
}

// The power of two whose last place is that of a type with these bits and this least normal, at `size`. Adding it makes
// the FPU round to that type.
Vec shifter_for(const Vec& size, int mantissa_bits, double least_normal) {
  return mul(max(bit_and(size, splat_bits(size, 0x7f800000)), splat(size, least_normal)),
             splat(size, std::ldexp(1, 23 - mantissa_bits)));
}

Vec rounded_to_f16(Vec size) {
  const Vec shifter = shifter_for(size, 10, 0x1p-14);
  return sub(add(std::move(size), shifter), shifter);
}

// Without F16C: after rounding, the rest is rebiasing.
Vec emulated_f16_bits(const Vec& value) {
  const Vec size = mul(rounded_to_f16(with_constant(Binary::min, 65536, abs(value))), splat(value, 0x1p-112));
  Vec bits = bit_and(shift_left(size.as(DataType::u32), 3), splat_bits(value, 0x7fffffff));
  bit_and(size, value, splat_bits(value, 0x80000000));
  return shift_right(bit_or(std::move(bits), size), 16);
}

Vec to_f16(Parts parts) {
  Generator& g = parts[0].generator();
  const int half_bytes = parts[0].bytes() / 2;
  if (!g.isa().f16c) {
    for (Vec& part : parts) part = emulated_f16_bits(part);
    parts = in_integer_registers(std::move(parts));
    return std::move(packed_pairs(BENCHJIT_INSTRUCTION(packusdw, matters), std::move(parts))[0]);
  }
  constexpr std::uint8_t nearest_even = 0;
  for (Vec& part : parts) {
    Vec half = result_for(part).resized(std::max(16, half_bytes));
    g.vcvtps2ph(half, part, nearest_even);
    part = std::move(half);
  }
  return std::move(joined_pairs(std::move(parts), half_bytes)[0]);
}

// The bits of an f8, in s32 lanes. As in oneDNN, it is rounded from an f16.
Vec f8_bits(const Vec& value, DataType stored) {
  const bool is_e5m2 = stored == DataType::f8_e5m2;
  const int mantissa_bits = is_e5m2 ? 2 : 3;
  const double least_normal = is_e5m2 ? 0x1p-14 : 0x1p-6;
  // Overflow gives what stands after the greatest value: e5m2's infinity, and e4m3's NaN.
  Vec size = with_constant(Binary::min, is_e5m2 ? 65536 : 480, abs(value));
  size = rounded_to_f16(std::move(size));
  const Vec shifter = shifter_for(size, mantissa_bits, least_normal);
  // The sum's last bits count the steps of the binade, and the shifter's exponent counts the binades.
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

// Keeps 14 bits, and sets the last if any after it was set. An f32 holds that exactly wherever a narrower type
// doesn't round it to zero, and rounding it again gives what one rounding would have.
Vec rounded_to_odd(Vec value) {
  constexpr std::uint64_t dropped = (std::uint64_t{1} << 39) - 1;
  const Source low_bits = splat_bits(value, dropped);
  Vec sticky = add(bit_and(value, low_bits).as(DataType::u64), low_bits);
  const Source high_bits = splat_bits(value, ~dropped);
  return bit_and(bit_or(std::move(value), sticky), high_bits);
}

Vec rounded(Parts parts, DataType stored, Values values) {
  if (!is_floating(stored)) return to_integers(std::move(parts), stored, values);
  if (parts[0].type() == DataType::f64) {
    const int live_bytes = parts[0].bytes() / 2;
    for (Vec& part : parts) part = to_f32(stored == DataType::f32 ? std::move(part) : rounded_to_odd(std::move(part)));
    parts = joined_pairs(std::move(parts), live_bytes);
  }
  switch (stored) {
    case DataType::f32: return std::move(parts[0]);
    case DataType::bf16: return to_bf16(std::move(parts), values);
    case DataType::f16: return to_f16(std::move(parts));
    default:
      for (Vec& part : parts) part = f8_bits(part, stored);
      return packed_bytes(std::move(parts), DataType::u8);
  }
}

}  // namespace

// NOLINTNEXTLINE(performance-unnecessary-value-param): shows a temporary
Vec to_f32(Vec doubles) {
  Vec result = result_for(doubles).as({DataType::f32, std::max(16, doubles.bytes() / 2)});
  BENCHJIT_EITHER_FORM(result.generator(), cvtpd2ps, result, doubles);
  return result;
}

Vec narrow(std::vector<Vec> parts, DataType stored, Values values) {
  if (parts[0].type() == stored) return std::move(parts[0]);
  const int bytes = static_cast<int>(std::bit_ceil(parts.size())) * parts[0].lanes() * bytes_of(stored);
  return rounded(std::move(parts), stored, values).as({stored, std::max(16, bytes)});
}

void store_as(DataType stored, const Xbyak::RegExp& to, Vec value, int count) {
  Parts parts;
  parts.push_back(std::move(value));
  store(to, narrow(std::move(parts), stored, Values::any), count);
}

bool needs_taming(Isa isa, DataType stored) {
  if (stored == DataType::bf16) return !info(isa).bf16;
  return !is_floating(stored) && stored != DataType::s64;
}

// Past 2^bits, a factor saturates every product but zero's. For NaN and for infinity times zero, the result is 0
// anyway.
Vec tame(Vec factor, DataType stored) {
  if (!needs_taming(factor.generator().isa().isa, stored)) return factor;
  if (stored == DataType::bf16) return with_plain_nan(std::move(factor));
  return clamped_without_nan(std::move(factor), stored == DataType::s32 ? 0x1p32 : 0x1p8);
}

}  // namespace benchjit::emit
