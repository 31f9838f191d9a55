// e^x - 1.
//
// Worst error over every 17th input: 4.49 ulp at 87.33137, or without FMA 68 ulp at 72.08711. That is less than an ulp
// in x would make. For negative x, see elu.cpp.
#include "benchjit/math/functions.hpp"
#include "math/coefficients.hpp"
#include "math/exp2.hpp"

namespace benchjit::math {

// With x = n ln(2) + r, it is 2^n (e^r - 1) + (2^n - 1), in which little cancels.
Group expm1_below_88(Group x, Accuracy accuracy) {
  constexpr double surely_minus_one = -20;
  x = max_or_nan(std::move(x), surely_minus_one);
  Group shifted = mul_add(x, log2e, exponent_shifter);
  Group rest = neg_mul_add(sub(shifted, exponent_shifter), ln2, std::move(x));
  Group power = power_from_shifted(std::move(shifted));
  Group ratio =
      polynomial(rest, for_accuracy(accuracy, fitted::expm1_coarse, fitted::expm1_medium, fitted::expm1_full));
  Group scaled_rest = mul(std::move(rest), power);
  return mul_add(std::move(scaled_rest), std::move(ratio), sub(std::move(power), 1));
}

Group expm1(Group x, DataType result) {
  const Group own = std::move(x);
  return mend_where(product_below(-1, -88), own, expm1_below_88(own, accuracy_for(result)),
                    [&](const Group& large) { return exp(large, result); });
}

}  // namespace benchjit::math
