// Numbers as their own type would print them.
#pragma once

#include "benchjit/data_type.hpp"

namespace benchjit::driver {

// The number with the fewest decimal digits that rounds to `value`, which is one of the type's.
double shortest_in(DataType type, double value);

}  // namespace benchjit::driver
