// Chooses the routine for one nest of the walked tensor, so that vectors stay full. A nest's `b` is the slot.
#pragma once

#include <cstdint>
#include <vector>

#include "engine/plan/axes.hpp"
#include "engine/plan/plan.hpp"

namespace benchjit::engine {

// Returns routines of kind Rows, Pattern or LookUp. The caller sets their `arithmetic`.
std::vector<Routine> choose_method(const Nest& nest, const Fit& fit, const Machine& machine);

// The vector registers that each method takes beside the formula's.
int registers_around(const Rows& rows, const Fit& fit);
int registers_around(const Pattern& pattern, const Fit& fit);
// The most registers that any Rows takes, or any Pattern that isn't resident.
int most_registers_around(const Fit& fit);

// The most elements that may repeat as a unit within a Pattern. More would leave more totals unfinished at a time than
// there are registers.
std::int64_t max_group(const Fit& fit);

// The table of slots holds each `row` of slots `count` times over, so that rows of an awkward length add up to whole
// vectors.
struct Repeats {
  std::int64_t row = 1;
  std::int64_t count = 1;
};

// Returns a count of 1 where repeating the slots doesn't pay.
Repeats worthwhile_repeats(const Nest& nest, const Fit& fit, const Machine& machine);

// Rewrites a nest to use the repeated table. Its innermost loop must run along the slots, and the next must broadcast
// them.
std::vector<Nest> with_repeats(const Nest& nest, const Repeats& repeats);

}  // namespace benchjit::engine
