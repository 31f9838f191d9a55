// The steps of a logarithm that `pow` shares.
#pragma once

#include "math/forms.hpp"

namespace benchjit::math {

// log(x) = exponent * ln(2) + rest, where the exponent is whole and |rest| <= ln(2) / 2.
struct SplitLogarithm {
  Group exponent;
  Group rest;
};

// For a positive finite x, even a subnormal one.
SplitLogarithm split_logarithm(Group x, Accuracy accuracy);

}  // namespace benchjit::math
