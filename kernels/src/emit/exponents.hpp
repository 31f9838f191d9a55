// AVX-512's instructions that take f32 lanes apart. They handle every special value, which no short sequence of other
// instructions does, so they aren't emulated: a formula asks whether they exist, and has another form without them.
#pragma once

#include "benchjit/emit/group.hpp"

namespace benchjit::emit {

// With them, `scale` is one instruction too, and is right even for an infinite exponent.
inline bool has_exponent_instructions(const Group& like) { return like.generator().encodes(Encoding::evex); }
// Whether `reciprocal_estimate` is within 2^-14, and right for subnormals.
inline bool has_fine_estimates(const Group& like) { return like.generator().encodes(Encoding::evex); }

// floor(log2(|x|)).
Group exponent_of(Group x);
// x / 2^exponent_of(x). It is 1 for zero and for infinity, and NaN for a negative x.
Group mantissa_of(Group x);
// x minus the nearest multiple of 2^-bits at or below it. It is 0 for infinity.
Group fraction_of(Group x, int bits);
// floor(x * 2^bits) in the low bits of each lane, for |x| below 2^(22 - bits).
Group steps_in(Group x, int bits);
// min(|x|, limit), which is `limit` for NaN.
Group magnitude_up_to(Group x, double limit);

}  // namespace benchjit::emit
