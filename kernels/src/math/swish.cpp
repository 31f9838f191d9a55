// swish and gelu_tanh, which are both x / (1 + 2^t) for some t(x), and their slopes.
//
// Worst error of swish for an alpha of 1, above -1: 3.50 ulp at -0.77292031.
// Of gelu_tanh, above -1: 3.58 ulp at -0.868647635.
// Below -1 they reach 113 ulp at -91.1589508 and 194 ulp at -10.0733938, which the bound accepts because it allows for
// a small error in x.

#include "emit/exponents.hpp"
#include "math/exp2.hpp"
#include "math/formulas.hpp"

namespace benchjit::math {
namespace {

using Formula = std::function<Group(const Group& x)>;

struct Gate {
  Formula exponent;                                     // t(x)
  std::function<GroupCondition(const Group&)> is_tail;  // Where 2^t may overflow, though the result is normal.
};

Gate swish_gate(double alpha) {
  return {[=](const Group& x) { return times(x, -alpha * log2e); }, product_below(alpha, -tail_start)};
}

// 0.5 (1 + tanh(u)) is logistic(2 u).
constexpr double gelu_linear = 2 * std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
constexpr double gelu_cubic = gelu_linear * 0.044715;

Group odd_cubic(const Group& x, double linear, double cubic) { return mul(mul_add(mul(x, x), cubic, linear), x); }

Gate gelu_gate() {
  constexpr double start_of_tail = -9.7;
  return {[](const Group& x) { return odd_cubic(x, -gelu_linear * log2e, -gelu_cubic * log2e); },
          product_below(1, start_of_tail)};
}

Group gated(const Group& x, const Gate& gate, Accuracy accuracy) {
  Group sum = add(exp2(gate.exponent(x), accuracy, Exponents::any), 1);
  // Not `quotient`, whose correction step would turn an infinite x into NaN.
  Group y =
      has_fine_estimates(x) ? mul(reciprocal(std::move(sum), accuracy, Divisors::moderate), x) : div(x, std::move(sum));
  return mend_where(gate.is_tail, x, std::move(y),
                    [&](const Group& far) { return times_exp2(far, neg(gate.exponent(far))); });
}

// Computes the w of gated_slope's formula from x and t(x).
using Steepness = std::function<Group(const Group& x, const Group& t)>;

// With s = 1 / (1 + 2^t), the slope is s (1 + w (1 - s)), where w = -x t'(x) ln(2).
Group gated_slope(const Group& x, const Gate& gate, const Steepness& w) {
  Group t = gate.exponent(x);
  // w is capped, because `rest` is 0 where w is huge, and 0 times infinity would be NaN.
  Group steepness = min(w(x, t), 0x1p10);
  Group power = exp2(std::move(t), Accuracy::full, Exponents::any);
  Group share = reciprocal(add(power, 1), Accuracy::full, Divisors::moderate);
  Group rest = mul(std::move(power), share);
  Group growth = mul_add(std::move(rest), std::move(steepness), 1);
  return mend_where(gate.is_tail, x, mul(std::move(growth), std::move(share)), [&](const Group& far) {
    Group far_t = gate.exponent(far);
    Group factor = add(w(far, far_t), 1);
    return times_exp2(std::move(factor), neg(std::move(far_t)));
  });
}

}  // namespace

Group swish(const Group& x, double alpha, Accuracy accuracy) {
  return alpha == 0 ? mul(x, 0.5) : gated(x, swish_gate(alpha), accuracy);
}

Group swish_slope(const Group& x, double alpha) {
  if (alpha == 0) return clamp(x, 0.5, 0.5);
  return gated_slope(x, swish_gate(alpha), [=](const Group& at, const Group&) { return times(at, alpha); });
}

Group gelu_tanh(const Group& x, Accuracy accuracy) { return gated(x, gelu_gate(), accuracy); }

Group gelu_tanh_slope(const Group& x) {
  // w is computed from t, so that it shares t's rounding error. The two errors then mostly cancel where the slope is
  // least.
  return gated_slope(x, gelu_gate(), [](const Group& at, const Group& t) {
    return mul_add(t, -std::numbers::ln2, mul(mul(mul(at, at), 2 * gelu_cubic), at));
  });
}

}  // namespace benchjit::math
