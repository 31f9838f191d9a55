// elu, which is x above zero and alpha (e^x - 1) below, and its slope.
//
// Worst error of elu, for an alpha of 1: 1.50 ulp at -0.286499828.
#include <cmath>

#include "math/exp2.hpp"
#include "math/formulas.hpp"

namespace benchjit::math {

Group elu(const Group& x, double alpha, Accuracy accuracy) {
  Group below = times(expm1_below_88(x, accuracy), alpha);
  return select(compare(Comparison::greater, x, 0), x, std::move(below));
}

Group elu_slope(const Group& x, double alpha, Accuracy accuracy) {
  Group below = times(exp2(mul(x, log2e), accuracy, Exponents::below_100), alpha);
  // Far below zero e^x is subnormal and has lost bits, which a large alpha would magnify. Those lanes are redone.
  if (std::fabs(alpha) > 1) {
    below = mend_where(product_below(1, -tail_start), x, std::move(below),
                       [&](const Group& far) { return times_exp2(constant(far, alpha), mul(far, log2e)); });
  }
  return select(compare(Comparison::greater, x, 0), 1, std::move(below));
}

}  // namespace benchjit::math
