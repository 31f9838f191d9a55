// x tanh(log(1 + e^x)), and its slope. With n = e^2x + 2 e^x, the tanh is n / (n + 2).
//
// Worst error of mish, above -1: 4.33 ulp at -0.612388313.
// Below -1: 113 ulp at -91.1589508, which the bound accepts because it allows for a small error in x.
#include "math/exp2.hpp"
#include "math/formulas.hpp"

namespace benchjit::math {
namespace {

// From this x on, the tanh rounds to 1.
constexpr double mish_saturation = 20;

}  // namespace

Group mish(const Group& x, Accuracy accuracy) {
  Group n = [&] {
    const Group power = exp2(mul(min(x, mish_saturation), log2e), accuracy, Exponents::below_100);
    if (accuracy != Accuracy::full) return mul(add(power, 2), power);
    return mul_add(power, power, add(power, power));
  }();
  Group sum = add(n, 2);
  Group gate = quotient(std::move(n), std::move(sum), accuracy);
  return mend_where(product_below(1, -tail_start), x, mul(std::move(gate), x),
                    [](const Group& far) { return times_exp2(far, mul(far, log2e)); });
}

// With s = e^x / (n + 2), the slope is s (e^x + 2 + 2 x (1 - s e^x)).
Group mish_slope(Group x) {
  const Group at = min_or_nan(std::move(x), mish_saturation);
  Group power = exp2(mul(at, log2e), Accuracy::full, Exponents::below_100);
  Group sum = add(power, 2);
  Group share = mul(reciprocal(mul_add(sum, power, 2), Accuracy::full, Divisors::moderate), power);
  Group rest = neg_mul_add(std::move(power), share, 1);
  sum = mul_add(std::move(rest), add(at, at), std::move(sum));
  return mend_where(product_below(1, -tail_start), at, mul(std::move(sum), std::move(share)),
                    [](const Group& far) { return times_exp2(add(far, 1), mul(far, log2e)); });
}

}  // namespace benchjit::math
