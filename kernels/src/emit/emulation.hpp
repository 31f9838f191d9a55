// Exact stand-ins for the instructions that only later ISAs have. Each is right for every aliasing.
#pragma once

#include "benchjit/emit/operations.hpp"

namespace benchjit::emit {

// `mul`, `min` and `max` of 64-bit lanes.
void emulate_64(Binary operation, const Vec& dst, const Vec& a, const Source& b);
void emulate_abs_s64(const Vec& dst, const Vec& a);
void emulate_shift_right_s64(const Vec& dst, const Vec& a, int bits);

void emulate_scale(const Vec& dst, const Vec& a, const Source& b);

// All ones where a > b.
void emulate_greater_s64(const Vec& dst, const Vec& a, const Vec& b);

}  // namespace benchjit::emit
