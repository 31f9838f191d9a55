#include "benchjit/emit/conditions.hpp"

#include <utility>

#include "emit/instruction.hpp"

namespace benchjit::emit {
namespace {

// The same numbers serve cmpps and vpcmp.
std::uint8_t predicate(Comparison comparison) {
  return comparison == Comparison::not_less ? 5 : static_cast<std::uint8_t>(comparison);
}

// 16-bit floats compare as the signed integers of their bits.
Opmask compare_to_opmask(Comparison comparison, const Vec& a, const Xbyak::Operand& b) {
  Generator& g = a.generator();
  Opmask result = g.opmask();
  const std::uint8_t code = predicate(comparison);
  switch (a.type()) {
    case DataType::f32: g.vcmpps(result, a, b, code); break;
    case DataType::f64: g.vcmppd(result, a, b, code); break;
    case DataType::s8: g.vpcmpb(result, a, b, code); break;
    case DataType::u8: g.vpcmpub(result, a, b, code); break;
    case DataType::bf16:
    case DataType::f16: g.vpcmpw(result, a, b, code); break;
    case DataType::s32: g.vpcmpd(result, a, b, code); break;
    case DataType::u32: g.vpcmpud(result, a, b, code); break;
    case DataType::s64: g.vpcmpq(result, a, b, code); break;
    case DataType::u64: g.vpcmpuq(result, a, b, code); break;
  }
  return result;
}

Vec compare_to_lanes(Comparison comparison, const Vec& a, const Source& b) {
  const DataType type = a.type();
  if (type == DataType::f32) return applied(BENCHJIT_INSTRUCTION_WITH_IMMEDIATE(cmpps), a, b, predicate(comparison));
  if (type == DataType::f64) return applied(BENCHJIT_INSTRUCTION_WITH_IMMEDIATE(cmppd), a, b, predicate(comparison));
  if (comparison == Comparison::equal && type == DataType::u8) {
    return applied(BENCHJIT_INSTRUCTION(pcmpeqb, commutes), a, b);
  }
  if (comparison != Comparison::less || info(type).kind == NumberKind::unsigned_integer)
    refuse_type("this comparison", type);
  Vec greater = in_register(a.generator(), a.shape(), b);
  switch (bytes_of(type)) {
    case 1: return applied(BENCHJIT_INSTRUCTION(pcmpgtb, matters), std::move(greater), a);
    case 2: return applied(BENCHJIT_INSTRUCTION(pcmpgtw, matters), std::move(greater), a);
    case 4: return applied(BENCHJIT_INSTRUCTION(pcmpgtd, matters), std::move(greater), a);
    default: refuse_type("this comparison", type);
  }
}

// The bias carries infinity to the largest integer, so that positive NaNs wrap round to negative.
Condition half_not_positive(const Vec& x, std::uint16_t infinity) {
  const std::uint64_t bias = 0x7fffU - infinity;
  const Vec biased = applied(BENCHJIT_INSTRUCTION(paddw, commutes), x, splat_bits(x, bias));
  return compare(Comparison::less, biased, splat_bits(x, bias + 1));
}

}  // namespace

Condition compare(Comparison comparison, const Vec& a, const Source& b) {
  if (a.generator().encodes(Encoding::evex)) return compare_to_opmask(comparison, a, b.operand());
  return compare_to_lanes(comparison, a, b);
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

Vec select_by_bits(const Vec& mask, Vec if_true, const Vec& if_false) {
  Generator& g = mask.generator();
  // SSE's blends take their mask in xmm0 alone; three logic operations cost no more than moving it there.
  if (g.encodes(Encoding::legacy)) return bit_xor(bit_and(bit_xor(std::move(if_true), if_false), mask), if_false);
  Vec result = result_for(if_true);
  if (g.encodes(Encoding::evex)) {
    constexpr std::uint8_t second_picks_first_or_third = 0xe2;
    copy(result, if_true);
    g.vpternlogd(result, mask, if_false, second_picks_first_or_third);
  } else if (bytes_of(result.type()) >= 4) {
    g.vblendvps(result, if_false, if_true, mask);
  } else {
    g.vpblendvb(result, if_false, if_true, mask);
  }
  return result;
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
