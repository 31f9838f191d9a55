// Powers of two, which most of the functions are built on, and the steps of a logarithm that `pow` shares.
#pragma once

#include "math/forms.hpp"

namespace benchjit::math {

enum class Exponents : std::uint8_t {
  any,        // A subnormal result may be flushed.
  up_to_0,    // So may it here, and without exponent instructions it is, since subnormals are slow.
  below_100,  // Subnormal results are kept down to 2^-131, so that a small factor can make it normal again.
};

// factor * 2^t, for a factor that is a small power of two. With `any` exponents it must be 1.
Group exp2(Group t, Accuracy accuracy, Exponents exponents, double factor = 1);

// A product whose multiplication is left to the caller, who may fuse it.
struct TwoFactors {
  Group mantissa;
  Group scaled;

  Group product() && { return mul(std::move(mantissa), std::move(scaled)); }
};

// multiplier * 2^t / 2, for t <= 0 and a multiplier up to 32 in size. Neither factor is subnormal where the product is
// normal, so FTZ loses nothing.
TwoFactors times_half_exp2(Group multiplier, Group t, Accuracy accuracy);

// factor * e^(-|rate * x|), with subnormal results kept.
Group exp_of_minus_size(const Group& x, double rate, Accuracy accuracy, double factor = 1);

// Beyond it, e^x is soon to overflow and e^-x to underflow.
inline constexpr double tail_start = 80;

// factor * 2^t for t <= 0, even where the power alone would underflow. An infinite factor counts as finite.
Group times_exp2(Group factor, Group t);

// 2^n for a whole n from -126 to 127, and 0 for -127, from `exponent_shifter` + n.
inline constexpr double exponent_shifter = whole_shifter + 127;
Group power_from_shifted(Group shifted);

// e^x - 1 for x up to 88.
Group expm1_below_88(Group x, Accuracy accuracy);

// log(x) = exponent * ln(2) + rest, where the exponent is whole and |rest| <= ln(2) / 2.
struct SplitLogarithm {
  Group exponent;
  Group rest;
};

// For a positive finite x, even a subnormal one.
SplitLogarithm split_logarithm(Group x, Accuracy accuracy);

}  // namespace benchjit::math
