// Chooses how to compute one nest of the source, whose `b` is the slot, with full vectors throughout.
#pragma once

#include <cstdint>
#include <vector>

#include "prelu/plan/axes.hpp"
#include "prelu/plan/plan.hpp"

namespace benchjit::prelu {

std::vector<Routine> plan_compute(const Nest& nest, const Arithmetic& arithmetic, const Machine& machine);

// The longest stretch of elements that may repeat as a unit within a Pattern. A longer one would leave more sums
// unfinished at a time than there are registers.
std::int64_t max_group(const Arithmetic& arithmetic);

// How many copies of the slopes make channels-last rows a whole number of vectors; 1 where that doesn't pay.
std::int64_t worthwhile_repeats(const Nest& nest, const Arithmetic& arithmetic, const Machine& machine);

}  // namespace benchjit::prelu
