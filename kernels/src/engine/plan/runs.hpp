// Plans a transfer in the order of its result, where the two layouts may share only short runs.
#pragma once

#include <optional>
#include <vector>

#include "engine/plan/axes.hpp"
#include "engine/plan/plan.hpp"

namespace benchjit::engine {

struct TransferTypes {
  DataType from;
  DataType to;
  bool copies;
};

// `nest` is the loops around `run`, which is consecutive in both tensors. Short runs are unrolled several at a time.
std::vector<Routine> plan_straight(Nest nest, const Loop& run, const Straight& straight, const TransferTypes& types,
                                   const Fit& fit, const Machine& machine);

// Gathering routines, with what they cost. A window is one load of consecutive elements from the input.
struct GatheringPlan {
  std::vector<Routine> routines;
  double windows_per_vector;
  double instructions_per_element;
};

// Here `nest` includes the runs. It returns nothing if the formula needs the bits of elements that aren't consecutive,
// or if the result's elements can't be written from whole vectors.
std::optional<GatheringPlan> plan_gathering(Nest nest, const TransferTypes& types, const Arithmetic& arithmetic,
                                            const Machine& machine);

}  // namespace benchjit::engine
