// The verbs of one operand.
#include "benchjit/emit/operations.hpp"
#include "emit/instruction.hpp"

namespace benchjit::emit {
namespace {

void integer_abs(const Vec& dst, const Vec& a) {
  Generator& g = dst.generator();
  if (is_too_wide_for_integers(dst)) {
    return by_halves(dst, a, a, [](const Vec& to, const Vec& x, const Vec&) { integer_abs(to, x); });
  }
  if (dst.type() == DataType::s32) return BENCHJIT_EITHER_FORM(g, pabsd, dst, a);
  if (dst.type() == DataType::s8) return BENCHJIT_EITHER_FORM(g, pabsb, dst, a);
  if (dst.type() != DataType::s64) refuse_type("abs", dst.type());
  if (g.encodes(Encoding::evex)) return g.vpabsq(dst, a);
  emulate_abs_s64(dst, a);
}

void negate(const Vec& dst, const Vec& a) {
  if (is_floating(dst.type())) return bit_xor(dst, a, splat_bits(dst, sign_bit(dst.type())));
  // ~a + 1 needs no register of zeros.
  const Source minus_one = splat(dst, -1);
  bit_xor(dst, a, minus_one);
  sub(dst, dst, minus_one);
}

void round_to_whole(Unary operation, const Vec& dst, const Vec& a) {
  Generator& g = dst.generator();
  // The immediate's low bits are the direction, in the order of `round`, `floor`, `ceil` and `truncate`.
  const auto immediate = static_cast<std::uint8_t>(8 + static_cast<int>(operation) - static_cast<int>(Unary::round));
  const bool single = dst.type() == DataType::f32;
  if (g.encodes(Encoding::evex)) {
    if (single) return g.vrndscaleps(dst, a, immediate);
    return g.vrndscalepd(dst, a, immediate);
  }
  if (single) return BENCHJIT_EITHER_FORM(g, roundps, dst, a, immediate);
  BENCHJIT_EITHER_FORM(g, roundpd, dst, a, immediate);
}

bool is_defined(Unary operation, DataType type) {
  switch (operation) {
    case Unary::abs:
    case Unary::neg: return true;
    case Unary::reciprocal_estimate: return type == DataType::f32;
    case Unary::to_integer:
    case Unary::to_float: return type == DataType::f32 || type == DataType::s32;
    default: return type == DataType::f32 || type == DataType::f64;
  }
}

}  // namespace

void compute(Unary operation, const Vec& dst, const Source& a) {
  Generator& g = dst.generator();
  if (!is_defined(operation, dst.type())) refuse_type("this operation", dst.type());
  if (a.vec() == nullptr) copy(dst, a);
  const Vec value = a.vec() != nullptr ? a.vec()->as(dst.type()) : dst;
  switch (operation) {
    case Unary::abs:
      if (!is_floating(dst.type())) return integer_abs(dst, value);
      return bit_and(dst, value, splat_bits(dst, sign_bit(dst.type()) - 1));
    case Unary::neg: return negate(dst, value);
    case Unary::sqrt:
      if (dst.type() == DataType::f32) return BENCHJIT_EITHER_FORM(g, sqrtps, dst, value);
      return BENCHJIT_EITHER_FORM(g, sqrtpd, dst, value);
    case Unary::round:
    case Unary::floor:
    case Unary::ceil:
    case Unary::truncate: return round_to_whole(operation, dst, value);
    case Unary::reciprocal_estimate:
      if (g.encodes(Encoding::evex)) return g.vrcp14ps(dst, value);
      return BENCHJIT_EITHER_FORM(g, rcpps, dst, value);
    case Unary::to_integer: return BENCHJIT_EITHER_FORM(g, cvtps2dq, dst, value);
    case Unary::to_float: return BENCHJIT_EITHER_FORM(g, cvtdq2ps, dst, value);
  }
}

}  // namespace benchjit::emit
