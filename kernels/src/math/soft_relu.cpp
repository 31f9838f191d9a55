// soft_relu is log(1 + e^(alpha x)) / alpha. It is computed as max(x, 0) + log(1 + e^-|alpha x|) / alpha, with min for
// a negative alpha.
//
// Worst error for an alpha of 1, above -1: 3.46 ulp at -0.612084985.
// Below -1: 65 ulp at -86.6493454, which the bound accepts because it allows for a small error in x.
#include <cmath>

#include "math/coefficients.hpp"
#include "math/exp2.hpp"
#include "math/formulas.hpp"

namespace benchjit::math {

Group soft_relu(const Group& x, double alpha, Accuracy accuracy) {
  // The coarse power and the coarse logarithm would err too much together.
  Group power = exp_of_minus_size(x, alpha, std::max(accuracy, Accuracy::medium));
  Group ratio =
      polynomial(power, for_accuracy(accuracy, fitted::log1p_coarse, fitted::log1p_medium, fitted::log1p_full));
  Group line = alpha > 0 ? max(x, 0) : min(x, 0);
  // Divide, since 1 / alpha may overflow where log(2) / alpha doesn't. With so small an alpha, no finite x makes the
  // power underflow.
  if (is_subnormal_f32(alpha)) return add(div(mul(std::move(power), std::move(ratio)), alpha), std::move(line));
  // At full accuracy, a rounded 1 / alpha would exceed the bound. So divide, unless alpha is a power of two.
  const bool divides = accuracy == Accuracy::full && std::fabs(alpha) != std::ldexp(1, std::ilogb(alpha));
  power = divides ? div(std::move(power), alpha) : times(std::move(power), 1 / alpha);
  Group y = mul_add(std::move(power), std::move(ratio), std::move(line));
  // A subnormal power has lost bits, which dividing by a small alpha would magnify. Those lanes are redone.
  if (std::fabs(alpha) >= 1) return y;
  return mend_where(product_below(alpha, -tail_start), x, std::move(y),
                    [&](const Group& far) { return times_exp2(constant(far, 1 / alpha), times(far, alpha * log2e)); });
}

}  // namespace benchjit::math
