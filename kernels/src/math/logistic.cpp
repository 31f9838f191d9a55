// 1 / (1 + e^-x), and its slope.
//
// Worst error of logistic, above -1: 2.90 ulp at -0.0810552984.
// Below -1: 65 ulp at -83.8742447, which the bound accepts because it allows for a small error in x.
#include "benchjit/math/functions.hpp"
#include "math/exp2.hpp"
#include "math/formulas.hpp"

namespace benchjit::math {

Group scaled_logistic(Group x, double alpha, Accuracy accuracy) {
  Group power = exp2(times(std::move(x), -alpha * log2e), accuracy, Exponents::any);
  return reciprocal(add(std::move(power), 1), accuracy, Divisors::from_one);
}

Group logistic(Group x, DataType result) { return scaled_logistic(std::move(x), 1, accuracy_for(result)); }

// The slope is the same at x and -x, so it is computed at -|x|, where nothing overflows.
Group logistic_slope(const Group& x, double rate, Accuracy accuracy) {
  Group power = exp_of_minus_size(x, rate, accuracy, rate * rate);
  Group sum = rate == 1 ? add(power, 1) : mul_add(power, 1 / (rate * rate), 1);
  Group square = mul(sum, sum);
  return quotient(std::move(power), std::move(square), accuracy);
}

}  // namespace benchjit::math
