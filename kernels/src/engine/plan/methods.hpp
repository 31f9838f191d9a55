// Chooses how to compute one nest of the walked tensor, whose `b` is the slot, with full vectors throughout.
#pragma once

#include <cstdint>
#include <vector>

#include "engine/plan/axes.hpp"
#include "engine/plan/plan.hpp"

namespace benchjit::engine {

// Rows, Patterns or a LookUp, without their arithmetic.
std::vector<Routine> choose_method(const Nest& nest, const Fit& fit, const Machine& machine);

// The vector registers that each method takes beside the formula's.
int registers_around(const Rows& rows, const Fit& fit);
int registers_around(const Pattern& pattern, const Fit& fit);
// The most for any Rows, and for any Pattern that isn't resident.
int most_registers_around(const Fit& fit);

// The most elements that may repeat as a unit within a Pattern. More would leave more totals unfinished at a time than
// there are registers.
std::int64_t max_group(const Fit& fit);

// Each `row` of slots stands `count` times in a row, so that rows of an odd length come to whole vectors.
struct Repeats {
  std::int64_t row = 1;
  std::int64_t count = 1;
};

// A count of 1 where repeating the slots doesn't pay.
Repeats worthwhile_repeats(const Nest& nest, const Fit& fit, const Machine& machine);

// For a nest whose inner loops are a row of slots and a broadcast.
std::vector<Nest> with_repeats(const Nest& nest, const Repeats& repeats);

}  // namespace benchjit::engine
