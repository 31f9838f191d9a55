#include "driver/drivers/prelu/tolerance.hpp"

#include <cmath>
#include <limits>

namespace benchjit::driver {
namespace {

using reference::Number;
using reference::Type;

constexpr double smallest_normal_f32 = std::numeric_limits<float>::min();

bool is_between(const Number& got, const Number& low, const Number& high, Strictness strictness) {
  if (got.is_nan()) return false;
  const bool loose = strictness == Strictness::loose;
  if (got.ordinal() < low.ordinal()) return loose && got.ordinal() + 1 == low.ordinal();
  if (got.ordinal() > high.ordinal()) return loose && got.ordinal() - 1 == high.ordinal();
  return true;
}

}  // namespace

bool accepts_element(const Number& expected, const Number& got, Strictness strictness) {
  if (expected.is_nan()) return got.is_nan();
  return strictness == Strictness::loose ? is_between(got, expected, expected, strictness) : got.bits == expected.bits;
}

bool accepts_padding(const Number& got, Strictness strictness) {
  return strictness == Strictness::loose ? got.value() == 0 : got.bits == 0;
}

bool accepts_gradient(const reference::Sum& sum, const Number& got, const GradientRule& rule) {
  const bool wide = rule.src_type == Type::f64;
  // Terms this large may overflow in one order of addition and not in another.
  if (sum.magnitude() > (wide ? std::numeric_limits<double>::max() : std::numeric_limits<float>::max()) / 2) {
    return true;
  }
  if (Number::rounded(got.type, sum.value()).is_nan()) return got.is_nan();

  // Each term may also have underflowed.
  const double underflow = static_cast<double>(rule.terms) * (wide ? 0x1p-1074 : 0x1p-149);
  const double bound =
      rule.exact_sums || sum.magnitude() == 0 ? 0 : sum.magnitude() * (wide ? 0x1p-45 : 0x1p-16) + underflow;
  const double low = sum.value() - bound;
  const double high = sum.value() + bound;
  if (got.type == Type::bf16 && got.value() == 0 && low < smallest_normal_f32 && high > -smallest_normal_f32) {
    return true;
  }
  return is_between(got, Number::rounded(got.type, low), Number::rounded(got.type, high), rule.strictness);
}

}  // namespace benchjit::driver
