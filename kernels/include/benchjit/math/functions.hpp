// Elementary functions of f32 lanes, right for every input on every ISA.
//
// `result` is the type that the caller will round the value to. A type narrower than f32 gets a cheaper approximation,
// which still rounds to one of the two values on either side of the true one. Pass `Values::any` when you `narrow` it,
// since it may be subnormal where the true value is just above the smallest normal number.
//
// A subnormal result may be flushed to zero. An operand's registers are overwritten only if no other handle names them.
// The code branches to handle rare inputs, so it changes the flags.
#pragma once

#include "benchjit/data_type.hpp"
#include "benchjit/emit/group.hpp"

namespace benchjit::math {

// Within 2 ulp.
emit::Group exp(emit::Group x, DataType result);
emit::Group log(emit::Group x, DataType result);
emit::Group tanh(emit::Group x, DataType result);

// Within 4 ulp of the true value at an input within 2 ulp of x.
emit::Group expm1(emit::Group x, DataType result);
emit::Group log1p(emit::Group x, DataType result);
emit::Group erf(emit::Group x, DataType result);
emit::Group logistic(emit::Group x, DataType result);
// factor * x^exponent, with the special values of C's pow.
emit::Group pow(emit::Group x, double exponent, double factor, DataType result);

// A faster e^x, for x <= 0 or NaN. Its relative error is within 2^-21 + 2^-23 |x|. It is exactly 1 at 0, and 0 at
// -infinity.
emit::Group exp_of_non_positive(emit::Group x);

}  // namespace benchjit::math
