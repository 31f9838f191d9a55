// log(1 + e^(alpha x)) / alpha, which is x or 0, plus log(1 + e^-|alpha x|) / alpha.
//
// Worst error, for an alpha of 1: above -1, 3.46 ulp at -0.612084985.
// In the tail, where the bound forgives an error in x, 65 ulp at -86.6493454.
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
  // 1 / alpha may overflow where log(2) / alpha doesn't. No finite x reaches the tail.
  if (is_subnormal_f32(alpha)) return add(div(mul(std::move(power), std::move(ratio)), alpha), std::move(line));
  // The bound has no room for the rounding of a reciprocal.
  const bool divides = accuracy == Accuracy::full && std::fabs(alpha) != std::ldexp(1, std::ilogb(alpha));
  power = divides ? div(std::move(power), alpha) : times(std::move(power), 1 / alpha);
  Group y = mul_add(std::move(power), std::move(ratio), std::move(line));
  // A small alpha would magnify what a subnormal power has lost.
  if (std::fabs(alpha) >= 1) return y;
  return mend_where(product_below(alpha, -tail_start), x, std::move(y),
                    [&](const Group& far) { return times_exp2(constant(far, 1 / alpha), times(far, alpha * log2e)); });
}

}  // namespace benchjit::math
