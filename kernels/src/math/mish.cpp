// x tanh(log(1 + e^x)), and its slope. With n = e^2x + 2 e^x, the tanh is n / (n + 2).
#include "math/exp2.hpp"
#include "math/formulas.hpp"

namespace benchjit::math {
namespace {

// Beyond these, the tanh is 0 or 1 to the last bit, and its slope is 0.
constexpr double mish_lowest = -120;
constexpr double mish_highest = 20;

}  // namespace

Group mish(Group x, Accuracy accuracy) {
  x = max_or_nan(std::move(x), mish_lowest);
  Group n = [&] {
    const Group power = exp2(mul(min(x, mish_highest), log2e), accuracy, Exponents::below_100);
    return mul_add(power, power, add(power, power));
  }();
  Group sum = add(n, 2);
  Group gate = quotient(std::move(n), std::move(sum), accuracy);
  return mul(std::move(gate), std::move(x));
}

// (n + 4 x (e^2x + e^x) / (n + 2)) / (n + 2)
Group mish_slope(Group x) {
  x = clamp(std::move(x), mish_lowest, mish_highest);
  Group power = exp2(mul(x, log2e), Accuracy::full, Exponents::below_100);
  Group both = mul_add(power, power, power);
  Group n = add(std::move(power), both);
  Group term = mul(std::move(both), std::move(x));
  Group share = reciprocal(add(n, 2), Accuracy::full, Divisors::moderate);
  Group sum = mul_add(mul(std::move(term), share), 4, std::move(n));
  return mul(std::move(sum), std::move(share));
}

}  // namespace benchjit::math
