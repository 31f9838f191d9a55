// Verbs on opmasks, for the ISAs that have them.
#pragma once

#include "benchjit/emit/conditions.hpp"

namespace benchjit::emit {

void compare(Comparison comparison, const Opmask& dst, const Vec& a, const Source& b);

// The lanes of `dst` outside the mask stay as they are.
void compute_masked(Binary operation, const Vec& dst, const Opmask& mask, const Vec& a, const Source& b);

}  // namespace benchjit::emit
