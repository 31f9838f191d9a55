// What a routine uses up: vector registers, and additions within the bound on a sum's error.
#pragma once

#include <cstdint>

#include "engine/plan/plan.hpp"

namespace benchjit::engine {

// The vector registers that each method takes beside the formula's.
int registers_around(const Rows& rows, const Fit& fit);
int registers_around(const Pattern& pattern, const Fit& fit);
// The most for any Rows, and for any Pattern that isn't resident.
int most_registers_around(const Fit& fit);

// How many of the registers that are left to give to constants.
int hoisted_constants(const Machine& machine, int registers_taken);

bool is_chained(const Routine& routine);

// The most times that a routine adds to the total in any one slot.
std::int64_t visits_per_slot(const Routine& routine, const Fit& fit);

// Elements after which a run's accumulators must be added to the table and started afresh.
inline std::int64_t accumulator_span(int accumulators, const Fit& fit) {
  return std::int64_t{max_register_additions} * accumulators * fit.lanes();
}

}  // namespace benchjit::engine
