// Rounding f32 and f64 lanes to the stored type.
#include <algorithm>
#include <array>
#include <bit>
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
Vec with_plain_nan(Vec value) {
  const Condition number = is_number(value);
  const Vec nan = in_register(value.generator(), value.shape(), splat_bits(value, 0x7fc00000));
  return select(number, std::move(value), nan);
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

Vec joined(Parts halves, int half_bytes) {
  return halves.size() == 1 ? std::move(halves[0]) : concatenate(std::move(halves[0]), halves[1], half_bytes);
}

// A conversion out of range gives the most negative integer, which is right below the range but not above.
Vec to_s32(Vec value) {
  Generator& g = value.generator();
  if (value.type() == DataType::f64) {
    const Source largest = splat(value, std::numeric_limits<std::int32_t>::max());
    value = min(std::move(value), largest);
    Vec result = value.as({DataType::s32, std::max(16, value.bytes() / 2)});
    BENCHJIT_EITHER_FORM(g, cvtpd2dq, result, value);
    return result;
  }
  Vec result = result_for(value).as(DataType::s32);
  BENCHJIT_EITHER_FORM(g, cvtps2dq, result, value);
  return result;
}

Vec saturated_s32(Vec value) {
  const Condition fits = compare(Comparison::less, value, splat(value, 0x1p31));
  Vec converted = to_s32(std::move(value));
  const Vec largest = in_register(converted.generator(), converted.shape(), splat_bits(converted, 0x7fffffff));
  return select(fits, std::move(converted), largest);
}

Vec to_integers(Parts parts, DataType stored, Values values) {
  const int lanes = parts[0].lanes();
  for (Vec& part : parts) {
    if (values == Values::any) part = tame(std::move(part), stored);
    const bool may_overflow = stored == DataType::s32 && part.type() == DataType::f32;
    part = may_overflow ? saturated_s32(std::move(part)) : to_s32(std::move(part));
  }
  if (stored == DataType::s32) return joined(std::move(parts), lanes * 4);
  Parts words = packed_pairs(BENCHJIT_INSTRUCTION(packssdw, matters), std::move(parts));
  const Instruction pack =
      stored == DataType::s8 ? BENCHJIT_INSTRUCTION(packsswb, matters) : BENCHJIT_INSTRUCTION(packuswb, matters);
  return in_part_order(std::move(packed_pairs(pack, std::move(words))[0]), 4);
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
  // An average keeps the carry of its sum, as the top bit.
  bit_or(low, low, bit_and(high, one));
  apply(BENCHJIT_INSTRUCTION(pavgw, commutes), low, low, splat_bits(low, 0x7ffe));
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

Vec to_bf16(Parts parts, Values values) {
  Generator& g = parts[0].generator();
  if (values == Values::any) {
    for (Vec& part : parts) part = with_plain_nan(std::move(part));
  }
  // The native instruction flushes subnormals, which only a product may suffer.
  if (values == Values::any || !g.isa().bf16) return emulated_bf16(std::move(parts));
  Vec result = result_for(parts[0]);
  g.vcvtne2ps2bf16(result, parts.back(), parts[0]);
  return result;
}

// Without F16C: adding a power of two whose last place is f16's makes the FPU round; the rest is rebiasing.
Vec emulated_f16_bits(const Vec& value) {
  Generator& g = value.generator();
  Vec magnitude =
      min(in_register(g, value.shape(), splat(value, 65536)), bit_and(value, splat_bits(value, 0x7fffffff)));
  const Vec shifter =
      mul(max(bit_and(magnitude, splat_bits(value, 0x7f800000)), splat(value, 0x1p-14)), splat(value, 0x1p13));
  magnitude = mul(sub(add(std::move(magnitude), shifter), shifter), splat(value, 0x1p-112));
  Vec bits = bit_and(shift_left(std::move(magnitude).as(DataType::u32), 3), splat_bits(value, 0x7fffffff));
  bit_and(shifter, value, splat_bits(value, 0x80000000));
  return shift_right(bit_or(std::move(bits), shifter), 16);
}

Vec to_f16(Parts parts) {
  Generator& g = parts[0].generator();
  const int half_bytes = parts[0].bytes() / 2;
  if (!g.isa().f16c) {
    for (Vec& part : parts) part = emulated_f16_bits(part);
    return std::move(packed_pairs(BENCHJIT_INSTRUCTION(packusdw, matters), std::move(parts))[0]);
  }
  constexpr std::uint8_t nearest_even = 0;
  for (Vec& part : parts) {
    Vec half = result_for(part).resized(std::max(16, half_bytes));
    g.vcvtps2ph(half, part, nearest_even);
    part = std::move(half);
  }
  return joined(std::move(parts), half_bytes);
}

Vec to_f32(Parts parts) {
  const int half_bytes = parts[0].bytes() / 2;
  for (Vec& part : parts) {
    Vec half = result_for(part).as({DataType::f32, std::max(16, half_bytes)});
    BENCHJIT_EITHER_FORM(part.generator(), cvtpd2ps, half, part);
    part = std::move(half);
  }
  return joined(std::move(parts), half_bytes);
}

Vec rounded(Parts parts, DataType stored, Values values) {
  if (!is_floating(stored)) return to_integers(std::move(parts), stored, values);
  if (parts[0].type() == DataType::f64) {
    Vec single = to_f32(std::exchange(parts, {}));
    if (stored == DataType::f32) return single;
    parts.push_back(std::move(single));
  }
  return stored == DataType::bf16 ? to_bf16(std::move(parts), values) : to_f16(std::move(parts));
}

}  // namespace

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
