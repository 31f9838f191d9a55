// What a computing routine uses up: vector registers, and additions within the bound on a sum's error.
#pragma once

#include <cstdint>

#include "prelu/plan/plan.hpp"

namespace benchjit::prelu {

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
