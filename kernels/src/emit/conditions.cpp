#include "benchjit/emit/conditions.hpp"

#include <bit>
#include <utility>

#include "benchjit/emit/scratch.hpp"
#include "emit/instruction.hpp"

namespace benchjit::emit {
namespace {

struct Predicates {
  std::uint8_t floats;
  std::uint8_t integers;
};

// The immediates of cmpps and vpcmp, by Comparison. SSE has only those below 8.
constexpr Predicates predicate_table[] = {{0, 0}, {1, 1}, {2, 2}, {5, 5}, {4, 4}, {14, 6}, {13, 5}, {3, 3}};

std::uint8_t predicate(Comparison comparison, DataType type) {
  const Predicates& row = predicate_table[static_cast<std::size_t>(comparison)];
  return type == DataType::f32 || type == DataType::f64 ? row.floats : row.integers;
}

void compare_floats(Comparison comparison, const Vec& dst, const Vec& a, const Source& b) {
  const std::uint8_t code = predicate(comparison, a.type());
  if (code >= 8 && a.generator().encodes(Encoding::legacy)) {
    Scratch scratch(a, {dst, b});
    const Comparison mirrored = comparison == Comparison::greater ? Comparison::less : Comparison::less_equal;
    return compare_floats(mirrored, dst, scratch.in_register(b).as(a.type()), a);
  }
  apply(a.type() == DataType::f32 ? BENCHJIT_INSTRUCTION_WITH_IMMEDIATE(cmpps)
                                  : BENCHJIT_INSTRUCTION_WITH_IMMEDIATE(cmppd),
        dst, a, b, code);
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

// Indexed by log2 of the lane's bytes.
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

// Before AVX-512, integers have only `==` and `>`, so the other comparisons are built from those.
void compare_integers(Comparison comparison, const Vec& dst, const Vec& a, const Source& b) {
  using enum Comparison;
  if (comparison == unordered) refuse_type("unordered", a.type());
  if (is_too_wide_for_integers(a)) {
    return by_halves(dst, a, b,
                     [&](const Vec& to, const Vec& x, const Vec& y) { compare_integers(comparison, to, x, y); });
  }
  if (comparison == equal || comparison == not_equal) {
    apply(comparisons_of(a.type()).equal, dst, a, b);
  } else if (b.vec() == nullptr && dst.getIdx() != a.getIdx()) {
    copy(dst, b);
    return compare_integers(comparison, dst, a, dst);
  } else {
    Scratch scratch(dst, {a, b});
    const Vec second = scratch.in_register(b);
    const bool a_first = comparison == greater || comparison == less_equal;
    integer_greater(dst, a_first ? a : second, a_first ? second : a);
  }
  if (comparison != equal && comparison != less && comparison != greater) {
    bit_xor(dst, dst, splat_bits(dst, ~std::uint64_t{0}));
  }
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

// Compares a narrow float's bits as an integer. The bias takes `greatest`, the bits of its greatest value, to the
// largest integer, so that positive NaNs wrap round to negative.
Condition small_float_not_positive(const Vec& x, std::uint64_t greatest) {
  const std::uint64_t bias = sign_bit(x.type()) - 1 - greatest;
  const Instruction sum =
      bytes_of(x.type()) == 1 ? BENCHJIT_INSTRUCTION(paddb, commutes) : BENCHJIT_INSTRUCTION(paddw, commutes);
  return compare(Comparison::less, applied(sum, x, splat_bits(x, bias)), splat_bits(x, bias + 1));
}

// Sets the zero flag if no lane of any condition holds.
void test_any(Generator& g, const std::vector<Condition>& conditions) {
  if (const auto* first = std::get_if<Opmask>(&conditions[0])) {
    for (std::size_t index = 1; index + 1 < conditions.size(); ++index) {
      g.korq(*first, *first, std::get<Opmask>(conditions[index]));
    }
    return g.kortestq(*first, std::get<Opmask>(conditions.back()));
  }
  const Vec& all = std::get<Vec>(conditions[0]);
  for (std::size_t index = 1; index < conditions.size(); ++index) bit_or(all, all, std::get<Vec>(conditions[index]));
  if (g.encodes(Encoding::vex) && bytes_of(all.type()) >= 4) return g.vtestps(all, all);
  BENCHJIT_EITHER_FORM(g, ptest, all, all);
}

}  // namespace

// Narrow floats compare as the signed integers of their bits.
void compare(Comparison comparison, const Opmask& dst, const Vec& a, const Source& b) {
  Generator& g = a.generator();
  const std::uint8_t code = predicate(comparison, a.type());
  switch (a.type()) {
    case DataType::f32: return g.vcmpps(dst, a, b.operand(), code);
    case DataType::f64: return g.vcmppd(dst, a, b.operand(), code);
    case DataType::u8: return g.vpcmpub(dst, a, b.operand(), code);
    case DataType::bf16:
    case DataType::f16: return g.vpcmpw(dst, a, b.operand(), code);
    case DataType::s32: return g.vpcmpd(dst, a, b.operand(), code);
    case DataType::u32: return g.vpcmpud(dst, a, b.operand(), code);
    case DataType::s64: return g.vpcmpq(dst, a, b.operand(), code);
    case DataType::u64: return g.vpcmpuq(dst, a, b.operand(), code);
    default: return g.vpcmpb(dst, a, b.operand(), code);
  }
}

Condition compare(Comparison comparison, const Vec& a, const Source& b) {
  Generator& g = a.generator();
  if (g.encodes(Encoding::evex)) {
    Opmask mask = g.opmask();
    compare(comparison, mask, a, b);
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
    compare(comparison, mask, a, scratch(b));
    opmask_to_lanes(dst.as(a.type()), mask);
  } else if (a.type() == DataType::f32 || a.type() == DataType::f64) {
    compare_floats(comparison, dst, a, b);
  } else {
    compare_integers(comparison, dst.as(a.type()), a, b);
  }
}

Condition not_positive(const Vec& x) {
  switch (x.type()) {
    case DataType::f32:
    case DataType::f64: return compare(Comparison::not_less, in_register(x.generator(), x.shape(), splat(x, 0)), x);
    case DataType::bf16: return small_float_not_positive(x, 0x7f80);
    case DataType::f16: return small_float_not_positive(x, 0x7c00);
    case DataType::f8_e5m2: return small_float_not_positive(x, 0x7c);
    case DataType::f8_e4m3: return small_float_not_positive(x, 0x7e);
    case DataType::s8:
    case DataType::s32:
    case DataType::s64: return compare(Comparison::less, x, splat_bits(x, 1));
    default: return compare(Comparison::equal, x, splat_bits(x, 0));
  }
}

// NOLINTNEXTLINE(performance-unnecessary-value-param): by value, so that a temporary's register can be reused
Vec select(const Condition& condition, Vec if_true, const Vec& if_false) {
  Vec result = result_for(if_true);
  select(result, condition, if_true, if_false);
  return result;
}

void select(const Vec& dst, const Condition& condition, const Source& if_true, const Vec& if_false) {
  if (const auto* lanes = std::get_if<Vec>(&condition)) {
    Scratch scratch(dst, {*lanes, if_true, if_false});
    return select_by_bits(dst, *lanes, scratch.in_register(if_true), if_false);
  }
  Generator& g = dst.generator();
  const Xbyak::Xmm masked = Xbyak::Xmm(dst) | std::get<Opmask>(condition);
  switch (bytes_of(dst.type())) {
    case 1: return g.vpblendmb(masked, if_false, if_true.operand());
    case 2: return g.vpblendmw(masked, if_false, if_true.operand());
    case 4: return g.vblendmps(masked, if_false, if_true.operand());
    default: return g.vblendmpd(masked, if_false, if_true.operand());
  }
}

// NOLINTNEXTLINE(performance-unnecessary-value-param): by value, so that a temporary's register can be reused
Vec select_by_bits(const Vec& mask, Vec if_true, const Vec& if_false) {
  Vec result = result_for(if_true);
  select_by_bits(result, mask, if_true, if_false);
  return result;
}

void select_by_bits(const Vec& dst, const Source& mask, const Vec& if_true, const Source& if_false) {
  Generator& g = dst.generator();
  const bool small_lanes = bytes_of(if_true.type()) < 4;
  if (g.encodes(Encoding::legacy) || (small_lanes && is_too_wide_for_integers(dst))) {
    return select_by_logic(dst, mask, if_true, if_false);
  }
  if (g.encodes(Encoding::evex)) return select_by_table(dst, mask, if_true, if_false);
  Scratch scratch(dst, {mask, if_true, if_false});
  const Vec bits = scratch.in_register(mask);
  const Vec otherwise = scratch.in_register(if_false);
  if (small_lanes) return g.vpblendvb(dst, otherwise, if_true, bits);
  g.vblendvps(dst, otherwise, if_true, bits);
}

void flip_sign_by(const Vec& dst, const Vec& a, const Vec& b) {
  const Source sign = splat_bits(a, sign_bit(a.type()));
  if (dst.generator().encodes(Encoding::evex) && !Source(b).is(dst)) {
    constexpr std::uint8_t first_xor_second_and_third = 0x78;
    copy(dst, a);
    return dst.generator().vpternlogd(dst, b, sign.operand(), first_xor_second_and_third);
  }
  Scratch scratch(dst, {a, b, sign});
  const Vec flip = scratch.vec();
  bit_and(flip, b, sign);
  bit_xor(dst, a, flip);
}

Vec keep_where(const Condition& condition, Vec value) {
  if (const auto* lanes = std::get_if<Vec>(&condition)) return bit_and(std::move(value), *lanes);
  Generator& g = value.generator();
  Vec result = result_for(value);
  const Xbyak::Xmm masked = Xbyak::Xmm(result) | std::get<Opmask>(condition) | g.T_z;
  switch (bytes_of(value.type())) {
    case 1: g.vmovdqu8(masked, value); break;
    case 2: g.vmovdqu16(masked, value); break;
    case 4: g.vmovaps(masked, value); break;
    default: g.vmovapd(masked, value);
  }
  return result;
}

// NOLINTNEXTLINE(performance-unnecessary-value-param): by value, so that a temporary's register can be reused
Vec compute_where(const Condition& condition, Binary operation, Vec a, const Source& b) {
  const auto* mask = std::get_if<Opmask>(&condition);
  if (mask == nullptr || !is_floating(a.type())) return select(condition, result_of(operation, a, b), a);
  Vec result = result_for(a);
  copy(result, a);
  compute_masked(operation, result, *mask, a, b);
  return result;
}

void if_any(Generator& generator, std::vector<Condition> conditions, const std::function<void()>& body) {
  test_any(generator, conditions);
  conditions.clear();
  Xbyak::Label skip;
  generator.jz(skip);
  generator.constants().without_hoisting(body);
  generator.L(skip);
}

void add_product_where(const Condition& condition, const Vec& sum, const Vec& a, const Vec& b) {
  const auto* mask = std::get_if<Opmask>(&condition);
  if (mask == nullptr) return add(sum, sum, keep_where(condition, mul(a, b)));
  const Xbyak::Xmm masked = Xbyak::Xmm(sum) | *mask;
  if (sum.type() == DataType::f64) return sum.generator().vfmadd231pd(masked, a, b);
  sum.generator().vfmadd231ps(masked, a, b);
}

}  // namespace benchjit::emit
