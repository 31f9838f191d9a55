// Powers of two, which most of the functions are built on, and the part of the logarithm that `pow` also uses.
#pragma once

#include "math/forms.hpp"

namespace benchjit::math {

enum class Exponents : std::uint8_t {
  any,        // Any t. A subnormal result may be flushed to zero.
  up_to_0,    // t <= 0. A subnormal result may be flushed, and without AVX-512 it is, since subnormals are slow.
  below_100,  // t < 100. Subnormal results are kept down to 2^-131, since a later factor may make them normal.
};

// factor * 2^t, for a factor that is a small power of two. With `any` exponents it must be 1.
Group exp2(Group t, Accuracy accuracy, Exponents exponents, double factor = 1);

// A product whose multiplication is left to the caller, who may fuse it.
struct TwoFactors {
  Group mantissa;
  Group scaled;

  Group product() && { return mul(std::move(mantissa), std::move(scaled)); }
};

// multiplier * 2^t / 2, for t <= 0 and |multiplier| <= 32. Neither factor is subnormal where the product is normal, so
// flush-to-zero loses nothing.
TwoFactors times_half_exp2(Group multiplier, Group t, Accuracy accuracy);

// factor * e^(-|rate * x|), with subnormal results kept.
Group exp_of_minus_size(const Group& x, double rate, Accuracy accuracy, double factor = 1);

// Not far beyond this x, e^x overflows and e^-x underflows.
inline constexpr double tail_start = 80;

// factor * 2^t for t <= 0, even where 2^t alone would underflow. An infinite factor counts as the largest finite one.
Group times_exp2(Group factor, Group t);

// power_from_shifted takes the f32 `exponent_shifter + n`, whose low bits are the biased exponent of 2^n. It returns
// 2^n for a whole n from -126 to 127, and 0 for -127.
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
