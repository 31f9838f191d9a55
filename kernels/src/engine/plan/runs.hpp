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

// `nest` is what lies around the runs, which are consecutive on both sides. Short ones are unrolled several at a time.
std::vector<Routine> plan_straight(Nest nest, const Loop& run, const Straight& straight, const TransferTypes& types,
                                   const Fit& fit, const Machine& machine);

// A way to fill whole vectors of the result from windows on the input, with what it costs.
struct GatheringPlan {
  std::vector<Routine> routines;
  double windows_per_vector;
  double instructions_per_element;
};

// For the whole nest, runs and all. There is none where the lanes can't carry the elements, or reach the result.
std::optional<GatheringPlan> plan_gathering(Nest nest, const TransferTypes& types, const Arithmetic& arithmetic,
                                            const Machine& machine);

}  // namespace benchjit::engine
