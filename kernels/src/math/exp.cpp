// e^x, and e^x - 1.
//
// Worst error of exp: 1.74 ulp at -0.752524137 by the table, and 1.18 ulp at -59.9290123 by the polynomial.
// Of expm1, over every 17th input: 4.49 ulp at 87.33137, or without FMA 68 ulp at 72.08711. Changing x by one ulp would
// change the result by more. For negative x, see elu.cpp.
#include "benchjit/emit/tables.hpp"
#include "benchjit/math/functions.hpp"
#include "emit/exponents.hpp"
#include "math/coefficients.hpp"
#include "math/exp2.hpp"

namespace benchjit::math {
namespace {

// x - n ln(2). ln(2) is split in two, so that the product with its leading bits is exact even without FMA.
Group less_multiple_of_ln2(Group x, const Group& n) {
  constexpr double leading_bits = 0x1.62ep-1;
  return neg_mul_add(n, ln2 - leading_bits, neg_mul_add(n, leading_bits, std::move(x)));
}

// A large x needs no clamp. Its remainder `rest` is nonsense, but the quadratic in it is still positive or NaN, and
// `scale` turns either into infinity.
Group exp_by_table(Group x) {
  constexpr double shifter = whole_shifter / 32;
  constexpr double surely_zero = -110;
  x = max_or_nan(std::move(x), surely_zero);
  Group shifted = mul_add(x, log2e, shifter);
  Group n = sub(shifted, shifter);
  Group step = look_up(std::move(shifted), fitted::exp2_steps);
  Group rest = less_multiple_of_ln2(std::move(x), n);
  Group slope = polynomial(rest, fitted::exp_step);
  Group scaled_rest = mul(std::move(rest), step);
  return scale(mul_add(std::move(scaled_rest), std::move(slope), std::move(step)), std::move(n));
}

// e^x / 2^halvings. It holds only while the result's power of two is in the normal range.
Group exp_by_polynomial(Group x, int halvings) {
  const double shifter = exponent_shifter - halvings;
  Group shifted = mul_add(x, log2e, shifter);
  Group rest = less_multiple_of_ln2(std::move(x), sub(shifted, shifter));
  Group mantissa = polynomial(std::move(rest), fitted::exp_full);
  return mul(std::move(mantissa), power_from_shifted(std::move(shifted)));
}

}  // namespace

Group exp(Group x, DataType result) {
  const Accuracy accuracy = accuracy_for(result);
  if (accuracy != Accuracy::full) return exp2(mul(std::move(x), log2e), accuracy, Exponents::any);
  if (has_exponent_instructions(x)) return exp_by_table(std::move(x));
  // Clamping at -88 makes the power of two 0. Soon after 88 that power overflows, before the result does, so those
  // lanes compute half of the result and double it.
  const Group own = std::move(x);
  return mend_where(product_below(-1, -88), own, exp_by_polynomial(max_or_nan(own, -88), 0),
                    [](const Group& large) { return mul(exp_by_polynomial(min(large, 89), 1), 2); });
}

Group exp_of_non_positive(Group x) { return exp2(mul(std::move(x), log2e), Accuracy::full, Exponents::up_to_0); }

// With x = n ln(2) + r, e^x - 1 = 2^n (e^r - 1) + (2^n - 1), in which little cancels.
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
