// The natural logarithm, and log(1 + x).
//
// Worst error of log: 1.50 ulp at 0.992259979 by the table, and 1.67 ulp at 1.41387105 by the polynomial.
// Of log1p, over every 17th input: 2.02 ulp at 0.41385978.
#include "benchjit/emit/tables.hpp"
#include "benchjit/math/functions.hpp"
#include "emit/exponents.hpp"
#include "math/coefficients.hpp"
#include "math/exp2.hpp"

namespace benchjit::math {
namespace {

// The mantissa is matched to the nearest of 32 steps. The first and last are exactly 1 and 2, so nothing cancels on
// either side of x = 1.
Group log_by_table(Group x, Accuracy accuracy) {
  Group exponent = exponent_of(x);
  Group mantissa = mantissa_of(std::move(x));
  Group step = mul_add(mantissa, 31, whole_shifter - 31);
  Group rest = mul_sub(std::move(mantissa), look_up(step, fitted::log_inverses), 1);
  Group leading = mul_add(std::move(exponent), ln2, look_up(std::move(step), fitted::log_steps));
  Group ratio =
      polynomial(rest, for_accuracy(accuracy, fitted::log_step_medium, fitted::log_step_medium, fitted::log_step_full));
  return mul_add(std::move(rest), std::move(ratio), std::move(leading));
}

SplitLogarithm split_normal(Group x, Accuracy accuracy) {
  constexpr LaneBits root_of_half{0x3f3504f3};
  Group bits = std::move(x).as(DataType::s32);
  Group binades = bit_and(sub(bits, root_of_half), LaneBits{0xff800000});
  Group r = sub(sub(std::move(bits), binades).as(DataType::f32), 1);
  Group exponent = to_float(shift_right(std::move(binades), 23));
  if (accuracy != Accuracy::full) {
    Group ratio = polynomial(r, for_accuracy(accuracy, fitted::log_coarse, fitted::log_medium, {}));
    return {std::move(exponent), mul(std::move(r), std::move(ratio))};
  }
  Group bend = mul(polynomial(r, fitted::log_full), r);
  return {std::move(exponent), mul_add(std::move(bend), r, r)};
}

Group joined(SplitLogarithm split) { return mul_add(std::move(split.exponent), ln2, std::move(split.rest)); }

// One signed comparison is enough, because adding 1 to the exponent field makes infinity and NaN negative.
GroupCondition is_not_positive_normal(const Group& x) {
  return compare(Comparison::less, add(x.as(DataType::s32), LaneBits{0x00800000}), LaneBits{0x01000000});
}

Group log_of_anything(const Group& x, Accuracy accuracy) {
  Group y = joined(split_logarithm(x, accuracy));
  y = select(compare(Comparison::not_less, x, infinity), x, std::move(y));
  y = select(compare(Comparison::equal, x, 0), -infinity, std::move(y));
  return select(compare(Comparison::less, x, 0), not_a_number, std::move(y));
}

}  // namespace

SplitLogarithm split_logarithm(Group x, Accuracy accuracy) {
  const GroupCondition is_subnormal = compare(Comparison::less, x, std::numeric_limits<float>::min());
  SplitLogarithm split = split_normal(compute_where(is_subnormal, Binary::mul, std::move(x), 0x1p23), accuracy);
  split.exponent = compute_where(is_subnormal, Binary::sub, std::move(split.exponent), 23);
  return split;
}

Group log(Group x, DataType result) {
  const Accuracy accuracy = accuracy_for(result);
  if (has_exponent_instructions(x)) return log_by_table(std::move(x), accuracy);
  const Group own = std::move(x);
  return mend_where(is_not_positive_normal, own, joined(split_normal(own, accuracy)),
                    [&](const Group& rare) { return log_of_anything(rare, accuracy); });
}

// log(1 + x) is about log(sum) + lost / sum, where `sum` is 1 + x rounded, and `lost` is what that rounding dropped. At
// -1 and at infinity the quotient is NaN, which `min` replaces with a number.
Group log1p(Group x, DataType result) {
  Group sum = add(x, 1);
  Group lost = sub(std::move(x), sub(sum, 1));
  Group lacking = min(div(std::move(lost), sum), 1);
  return add(log(std::move(sum), result), std::move(lacking));
}

}  // namespace benchjit::math
