// Chooses how to compute one nest of the walked tensor, whose `b` is the slot, with full vectors throughout.
#pragma once

#include <cstdint>
#include <vector>

#include "engine/plan/axes.hpp"
#include "engine/plan/plan.hpp"
#include "engine/plan/slots.hpp"

namespace benchjit::engine {

// Rows, Patterns or a LookUp, without their arithmetic.
std::vector<Routine> choose_method(const Nest& nest, const Fit& fit, const Machine& machine);

// The most elements that may repeat as a unit within a Pattern. More would leave more totals unfinished at a time than
// there are registers.
std::int64_t max_group(const Fit& fit);

// A count of 1 where repeating the slots doesn't pay.
Repeats worthwhile_repeats(const Nest& nest, const Fit& fit, const Machine& machine);

}  // namespace benchjit::engine
