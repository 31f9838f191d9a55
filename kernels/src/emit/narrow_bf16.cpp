// Rounding to bf16.
#include <array>
#include <bit>
#include <utility>

#include "emit/narrowing.hpp"

namespace benchjit::emit {
namespace {

// Rounds f32 values to nearest even, given their high and low 16 bits. It adds 1 to `high` where `low` is above 0x8000,
// or equals it and `high` is odd.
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
  // After taking 1 from `low` where `high` is even, the top bit of `low` says whether to round up.
  apply(BENCHJIT_INSTRUCTION(psubusw, matters), low, low, bit_andn(high, one));
  return applied(BENCHJIT_INSTRUCTION(paddw, commutes), std::move(high), shift_right(std::move(low), 15));
}

// The high halves of both parts go to one register and the low halves to another, so one sequence rounds them all.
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

// The native instruction flushes subnormals to zero, so a register that has one is converted again by emulation.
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

Vec high_halves(Parts parts) {
  Generator& g = parts[0].generator();
  if (g.encodes(Encoding::evex)) {
    std::array<std::uint16_t, 32> odd_words{};
    for (std::uint16_t word = 1; std::uint16_t & index : odd_words) index = std::exchange(word, word + 2);
    const VecShape shape = parts[0].shape();
    const Vec control = in_register(g, shape, g.constants().frequent(shape, std::bit_cast<VecImage>(odd_words)));
    Vec result = result_for(parts[0]);
    copy(result, parts[0]);
    g.vpermt2w(result, control, parts.back());
    return result;
  }
  parts = in_integer_registers(std::move(parts));
  for (Vec& part : parts) part = shift_right(std::move(part).as(DataType::s32), 16);
  return in_part_order(std::move(packed_pairs(BENCHJIT_INSTRUCTION(packssdw, matters), std::move(parts))[0]), 2);
}

}  // namespace

Vec to_bf16(Parts parts, Values values) {
  if (values == Values::exact) return high_halves(std::move(parts));
  if (parts[0].generator().isa().bf16) return native_bf16(std::move(parts), values);
  if (values == Values::any || values == Values::flushable) {
    replace_nans(parts, plain_nan);
  }
  return emulated_bf16(in_integer_registers(std::move(parts)));
}

}  // namespace benchjit::emit
