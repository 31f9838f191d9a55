#include "benchjit/emit/conditions.hpp"

#include <bit>
#include <utility>

#include "benchjit/emit/scratch.hpp"
#include "emit/emulation.hpp"
#include "emit/instruction.hpp"

namespace benchjit::emit {
namespace {

// The same numbers serve cmpps and vpcmp.
std::uint8_t predicate(Comparison comparison) {
  return comparison == Comparison::not_less ? 5 : static_cast<std::uint8_t>(comparison);
}

// 16-bit floats compare as the signed integers of their bits.
void compare_to_opmask(Comparison comparison, const Opmask& result, const Vec& a, const Xbyak::Operand& b) {
  Generator& g = a.generator();
  const std::uint8_t code = predicate(comparison);
  switch (a.type()) {
    case DataType::f32: g.vcmpps(result, a, b, code); break;
    case DataType::f64: g.vcmppd(result, a, b, code); break;
    case DataType::s8: g.vpcmpb(result, a, b, code); break;
    case DataType::f8_e5m2:
    case DataType::f8_e4m3:
    case DataType::u8: g.vpcmpub(result, a, b, code); break;
    case DataType::bf16:
    case DataType::f16: g.vpcmpw(result, a, b, code); break;
    case DataType::s32: g.vpcmpd(result, a, b, code); break;
    case DataType::u32: g.vpcmpud(result, a, b, code); break;
    case DataType::s64: g.vpcmpq(result, a, b, code); break;
    case DataType::u64: g.vpcmpuq(result, a, b, code); break;
  }
}

void opmask_to_lanes(const Vec& dst, const Opmask& mask) {
  Generator& g = dst.generator();
  switch (bytes_of(dst.type())) {
    case 1: return g.vpmovm2b(dst, mask);
    case 2: return g.vpmovm2w(dst, mask);
    case 4: return g.vpmovm2d(dst, mask);
    default: return g.vpmovm2q(dst, mask);
  }
}

struct IntegerComparisons {
  Instruction equal;
  Instruction greater;
};

// By the logarithm of the lane's size.
constexpr IntegerComparisons integer_comparisons[] = {
    {BENCHJIT_INSTRUCTION(pcmpeqb, commutes), BENCHJIT_INSTRUCTION(pcmpgtb, matters)},
    {BENCHJIT_INSTRUCTION(pcmpeqw, commutes), BENCHJIT_INSTRUCTION(pcmpgtw, matters)},
    {BENCHJIT_INSTRUCTION(pcmpeqd, commutes), BENCHJIT_INSTRUCTION(pcmpgtd, matters)},
    {BENCHJIT_INSTRUCTION(pcmpeqq, commutes), BENCHJIT_INSTRUCTION(pcmpgtq, matters)},
};

const IntegerComparisons& comparisons_of(DataType type) {
  return integer_comparisons[std::countr_zero(static_cast<unsigned>(bytes_of(type)))];
}

void signed_greater(const Vec& dst, const Vec& a, const Vec& b) {
  if (bytes_of(dst.type()) == 8 && !dst.generator().isa().sse42) return emulate_greater_s64(dst, a, b);
  apply(comparisons_of(dst.type()).greater, dst, a, b);
}

// Flipping the top bits turns unsigned order into signed.
void integer_greater(const Vec& dst, const Vec& a, const Vec& b) {
  if (info(dst.type()).kind != NumberKind::unsigned_integer) return signed_greater(dst, a, b);
  dst.generator().detours().emulated = true;
  const Source top = splat_bits(dst, sign_bit(dst.type()));
  Scratch scratch(dst, {a, b, top});
  const Vec flipped_b = scratch.vec();
  bit_xor(flipped_b, b, top);
  bit_xor(dst, a, top);
  signed_greater(dst, dst, flipped_b);
}

// There are only `==` and `>` to build on.
void compare_integers(Comparison comparison, const Vec& dst, const Vec& a, const Source& b) {
  if (comparison == Comparison::equal) return apply(comparisons_of(a.type()).equal, dst, a, b);
  if (b.vec() == nullptr && dst.getIdx() != a.getIdx()) {
    copy(dst, b);
    return compare_integers(comparison, dst, a, dst);
  }
  {
    Scratch scratch(dst, {a, b});
    const Vec second = scratch.in_register(b);
    comparison == Comparison::less_equal ? integer_greater(dst, a, second) : integer_greater(dst, second, a);
  }
  if (comparison != Comparison::less) bit_xor(dst, dst, splat_bits(dst, ~std::uint64_t{0}));
}

// SSE's blends take their mask in xmm0 alone; three logic operations cost no more than moving it there.
void select_by_logic(const Vec& dst, const Source& mask, const Vec& if_true, const Source& if_false) {
  Scratch scratch(dst, {mask, if_true, if_false});
  const Vec work = mask.is(dst) || if_false.is(dst) ? scratch.vec() : dst;
  bit_xor(work, if_true, scratch(if_false));
  bit_and(work, work, scratch(mask));
  bit_xor(dst, work, scratch(if_false));
}

// The immediate is a truth table over the three operands, the first of which is overwritten.
void select_by_table(const Vec& dst, const Source& mask, const Vec& if_true, const Source& if_false) {
  constexpr std::uint8_t first_picks_second_or_third = 0xca;
  constexpr std::uint8_t second_picks_first_or_third = 0xe2;
  constexpr std::uint8_t second_picks_third_or_first = 0xb8;
  Generator& g = dst.generator();
  if (mask.is(dst)) return g.vpternlogd(dst, if_true, if_false.operand(), first_picks_second_or_third);
  Scratch scratch(dst, {mask, if_true, if_false});
  const Vec bits = scratch.in_register(mask);
  if (if_false.is(dst)) return g.vpternlogd(dst, bits, if_true, second_picks_third_or_first);
  copy(dst, if_true);
  g.vpternlogd(dst, bits, scratch(if_false).operand(), second_picks_first_or_third);
}

// The bias carries infinity to the largest integer, so that positive NaNs wrap round to negative.
Condition half_not_positive(const Vec& x, std::uint16_t infinity) {
  const std::uint64_t bias = 0x7fffU - infinity;
  const Vec biased = applied(BENCHJIT_INSTRUCTION(paddw, commutes), x, splat_bits(x, bias));
  return compare(Comparison::less, biased, splat_bits(x, bias + 1));
}

}  // namespace

Condition compare(Comparison comparison, const Vec& a, const Source& b) {
  Generator& g = a.generator();
  if (g.encodes(Encoding::evex)) {
    Opmask mask = g.opmask();
    compare_to_opmask(comparison, mask, a, b.operand());
    return mask;
  }
  Vec lanes = g.vec(a.shape());
  compare(comparison, lanes, a, b);
  return lanes;
}

void compare(Comparison comparison, const Vec& dst, const Vec& a, const Source& b) {
  if (a.generator().encodes(Encoding::evex)) {
    Scratch scratch(dst, {a, b});
    const Opmask mask = scratch.opmask();
    compare_to_opmask(comparison, mask, a, scratch(b).operand());
    opmask_to_lanes(dst.as(a.type()), mask);
  } else if (a.type() == DataType::f32) {
    apply(BENCHJIT_INSTRUCTION_WITH_IMMEDIATE(cmpps), dst, a, b, predicate(comparison));
  } else if (a.type() == DataType::f64) {
    apply(BENCHJIT_INSTRUCTION_WITH_IMMEDIATE(cmppd), dst, a, b, predicate(comparison));
  } else {
    compare_integers(comparison, dst.as(a.type()), a, b);
  }
}

Condition not_positive(const Vec& x) {
  switch (x.type()) {
    case DataType::f32:
    case DataType::f64: return compare(Comparison::not_less, in_register(x.generator(), x.shape(), splat(x, 0)), x);
    case DataType::bf16: return half_not_positive(x, 0x7f80);
    case DataType::f16: return half_not_positive(x, 0x7c00);
    case DataType::s8:
    case DataType::s32:
    case DataType::s64: return compare(Comparison::less, x, splat_bits(x, 1));
    default: return compare(Comparison::equal, x, splat_bits(x, 0));
  }
}

Vec select(const Condition& condition, Vec if_true, const Vec& if_false) {
  const auto* mask = std::get_if<Opmask>(&condition);
  if (mask == nullptr) return select_by_bits(std::get<Vec>(condition), std::move(if_true), if_false);
  Generator& g = if_true.generator();
  Vec result = result_for(if_true);
  const Xbyak::Xmm masked = Xbyak::Xmm(result) | *mask;
  switch (bytes_of(result.type())) {
    case 1: g.vpblendmb(masked, if_false, if_true); break;
    case 2: g.vpblendmw(masked, if_false, if_true); break;
    case 4: g.vblendmps(masked, if_false, if_true); break;
    default: g.vblendmpd(masked, if_false, if_true);
  }
  return result;
}

// NOLINTNEXTLINE(performance-unnecessary-value-param): shows a temporary
Vec select_by_bits(const Vec& mask, Vec if_true, const Vec& if_false) {
  Vec result = result_for(if_true);
  select_by_bits(result, mask, if_true, if_false);
  return result;
}

void select_by_bits(const Vec& dst, const Source& mask, const Vec& if_true, const Source& if_false) {
  Generator& g = dst.generator();
  if (g.encodes(Encoding::legacy)) return select_by_logic(dst, mask, if_true, if_false);
  if (g.encodes(Encoding::evex)) return select_by_table(dst, mask, if_true, if_false);
  Scratch scratch(dst, {mask, if_true, if_false});
  const Vec bits = scratch.in_register(mask);
  const Vec otherwise = scratch.in_register(if_false);
  bytes_of(if_true.type()) >= 4 ? g.vblendvps(dst, otherwise, if_true, bits)
                                : g.vpblendvb(dst, otherwise, if_true, bits);
}

Vec keep_where(const Condition& condition, Vec value) {
  if (const auto* lanes = std::get_if<Vec>(&condition)) return bit_and(std::move(value), *lanes);
  const Vec zero = zeros(value.generator(), value.shape());
  return select(condition, std::move(value), zero);
}

void add_product_where(const Condition& condition, const Vec& sum, const Vec& a, const Vec& b) {
  const auto* mask = std::get_if<Opmask>(&condition);
  if (mask == nullptr) return add(sum, sum, keep_where(condition, mul(a, b)));
  const Xbyak::Xmm masked = Xbyak::Xmm(sum) | *mask;
  sum.type() == DataType::f64 ? sum.generator().vfmadd231pd(masked, a, b) : sum.generator().vfmadd231ps(masked, a, b);
}

}  // namespace benchjit::emit
