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

bool is_chained(const Routine& routine);

// The most times that a routine adds to the sum in any one slot.
std::int64_t visits_per_slot(const Routine& routine, const Arithmetic& arithmetic);

// Vector registers that a computing routine leaves free.
int spare_registers(const Routine& routine, const Arithmetic& arithmetic, Isa isa);

// A run's terms are spread over this many registers, so that one addition needn't wait for the last.
int accumulators(const Rows& rows, const Arithmetic& arithmetic);
int accumulators(const Pattern& pattern);

// Elements after which those registers must be added to the table and started afresh.
inline std::int64_t accumulator_span(int accumulators, const Arithmetic& arithmetic) {
  return std::int64_t{max_register_additions} * accumulators * arithmetic.lanes();
}

}  // namespace benchjit::prelu
