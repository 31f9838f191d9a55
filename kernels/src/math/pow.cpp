// factor * x^exponent.
//
// Worst error of x^0.3: 2.62 ulp at 10.0664978.
#include <algorithm>
#include <cmath>

#include "benchjit/math/functions.hpp"
#include "math/exp2.hpp"

namespace benchjit::math {
namespace {

bool is_whole(double value) { return value == std::trunc(value); }

// Multiplies or divides `factor` by x repeatedly, and by sqrt(x) for a half. Every step moves the magnitude the same
// way, so none overflows or underflows unless the result does.
Group pow_by_steps(const Group& x, double exponent, double factor) {
  const Binary step = exponent > 0 ? Binary::mul : Binary::div;
  Group y = constant(x, factor);
  bool is_one = factor == 1 && exponent > 0;
  const auto apply = [&](Group base) {
    y = std::exchange(is_one, false) ? std::move(base) : group_result(step, std::move(y), std::move(base));
  };
  // Adding 0 turns -0 into +0, since a power that isn't whole is the same at both.
  const Group base = exponent < 0 && !is_whole(exponent) ? add(x, 0) : x;
  for (int left = static_cast<int>(std::fabs(exponent)); left > 0; --left) apply(base);
  if (!is_whole(exponent)) apply(sqrt(base));
  return y;
}

// factor * 2^(exponent * log2(size)). The exponent times the logarithm's whole part is large, so rounding it would
// spoil the result's last bits. The exponent is split into its 16 leading bits, whose product is exact, and a small
// rest.
Group pow_by_logarithm(Group size, double exponent, double factor, Accuracy accuracy) {
  int binade = 0;
  const double sixteen_bits = std::trunc(0x1p16 * std::frexp(exponent, &binade));
  const double leading = std::ldexp(sixteen_bits, binade - 16);
  SplitLogarithm split = split_logarithm(std::move(size), Accuracy::full);
  Group small = mul_add(split.exponent, exponent - leading, mul(std::move(split.rest), exponent * log2e));
  Group large = mul(std::move(split.exponent), leading);
  constexpr double out_of_range = 512;
  Group whole = round(clamp(add(large, small), -out_of_range, out_of_range));
  Group fraction = clamp(add(sub(std::move(large), whole), std::move(small)), -1, 1);
  const double factor_mantissa = 2 * std::frexp(factor, &binade);
  Group mantissa = times(exp2(std::move(fraction), accuracy, Exponents::below_100), factor_mantissa);
  return scale(std::move(mantissa), add(std::move(whole), binade - 1));
}

}  // namespace

Group pow(Group x, double exponent, double factor, DataType result) {
  const Group own = std::move(x);
  if (exponent == 0) return bit_or(bit_and(own, 0), factor);
  const bool is_factor_normal = std::isnormal(static_cast<float>(factor));
  if (is_factor_normal && is_whole(2 * exponent) && std::fabs(exponent) <= 4)
    return pow_by_steps(own, exponent, factor);

  // The exponent is clamped where every |x| but 1 already gives 0 or infinity.
  Group y = pow_by_logarithm(abs(own), std::clamp(exponent, -0x1p40, 0x1p40), factor, accuracy_for(result));
  const Group size = abs(own);
  const double unbounded = factor == 0 ? 0 : factor * infinity;
  y = select(compare(Comparison::equal, size, 0), exponent > 0 ? 0 : unbounded, std::move(y));
  y = select(compare(Comparison::equal, size, infinity), exponent > 0 ? unbounded : 0, std::move(y));
  if (is_whole(exponent) && !is_whole(exponent / 2)) y = with_sign_of(own, std::move(y));
  const double lowest = is_whole(exponent) ? -infinity : 0;
  return select(compare(Comparison::greater_equal, own, lowest), std::move(y), not_a_number);
}

}  // namespace benchjit::math
