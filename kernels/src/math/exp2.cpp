#include "math/exp2.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "benchjit/emit/tables.hpp"
#include "emit/exponents.hpp"
#include "math/coefficients.hpp"

namespace benchjit::math {
namespace {

Coefficients exp2_coefficients(const Group& like, Accuracy accuracy) {
  // Without FMA there are more roundings, so a more accurate polynomial makes up for them.
  const Coefficients full = like.generator().isa().fma ? Coefficients(fitted::exp2_full) : fitted::exp2_fine;
  return for_accuracy(accuracy, fitted::exp2_coarse, fitted::exp2_medium, full);
}

// factor * 2^(t - floor(t)).
Group exp2_of_fraction(const Group& t, Accuracy accuracy, double factor) {
  if (accuracy != Accuracy::full) return polynomial(fraction_of(t, 0), exp2_coefficients(t, accuracy), factor);
  std::array<float, 32> steps{};
  std::ranges::transform(fitted::exp2_steps, steps.begin(), [&](float step) { return step * factor; });
  Group step = look_up(steps_in(t, 5), steps);
  Group rest = fraction_of(t, 5);
  Group slope = polynomial(rest, fitted::exp2_step);
  Group scaled_rest = mul(std::move(rest), step);
  return mul_add(std::move(scaled_rest), std::move(slope), std::move(step));
}

// factor * 2^t as a mantissa and a power of two, for ISAs without AVX-512's exponent instructions.
TwoFactors emulated_exp2(Group t, Accuracy accuracy, Exponents exponents, double factor) {
  // The power of two can't be subnormal. To get subnormal results, it is made too large by `spare_bits`, and the
  // mantissa too small by as many.
  const int spare_bits = exponents == Exponents::below_100 ? 5 : 0;
  t = max_or_nan(std::move(t), -127 - spare_bits);
  if (exponents == Exponents::any) t = min_or_nan(std::move(t), 128);
  Group whole = floor(t);
  const Coefficients coefficients = exp2_coefficients(t, accuracy);
  Group mantissa = polynomial(sub(std::move(t), whole), coefficients, std::ldexp(factor, -spare_bits));
  return {std::move(mantissa), power_from_shifted(add(std::move(whole), exponent_shifter + spare_bits))};
}

}  // namespace

Group exp2(Group t, Accuracy accuracy, Exponents exponents, double factor) {
  if (has_exponent_instructions(t)) {
    Group mantissa = exp2_of_fraction(t, accuracy, factor);
    return scale(std::move(mantissa), std::move(t));
  }
  return emulated_exp2(std::move(t), accuracy, exponents, factor).product();
}

TwoFactors times_half_exp2(Group multiplier, Group t, Accuracy accuracy) {
  if (has_exponent_instructions(t)) {
    Group mantissa = exp2_of_fraction(t, accuracy, 0.5);
    return {std::move(mantissa), scale(std::move(multiplier), std::move(t))};
  }
  TwoFactors power = emulated_exp2(std::move(t), accuracy, Exponents::below_100, 0.5);
  return {std::move(power.mantissa), mul(std::move(power.scaled), std::move(multiplier))};
}

Group exp_of_minus_size(const Group& x, double rate, Accuracy accuracy, double factor) {
  return exp2(times(abs(x), -std::fabs(rate) * log2e), accuracy, Exponents::below_100, factor);
}

Group times_exp2(Group factor, Group t) {
  factor = clamp(std::move(factor), -largest_f32, largest_f32);
  if (has_exponent_instructions(t)) {
    // Only the scaling can underflow, and unlike a multiplication it is no slower then.
    Group half = mul(exp2_of_fraction(t, Accuracy::full, 0.5), std::move(factor));
    return scale(std::move(half), add(std::move(t), 1));
  }
  // Computed from 2^(t / 2), applied twice. That root is doubled, so that it is normal wherever the result is.
  const Group root = exp2(mul(std::move(t), 0.5), Accuracy::full, Exponents::below_100, 2);
  return mul(mul(mul(std::move(factor), 0.25), root), root);
}

Group power_from_shifted(Group shifted) {
  return shift_left(std::move(shifted).as(DataType::u32), 23).as(DataType::f32);
}

}  // namespace benchjit::math
