// A problem's tensors, for what must be settled before it runs.
#pragma once

#include <vector>

#include "driver/harness/value_pools.hpp"
#include "driver/model/driver.hpp"
#include "driver/model/trial.hpp"

namespace benchjit::driver {

// None for a problem that will be skipped.
inline std::vector<Tensor> tensors_of(const Problem& problem) {
  ValuePools unused(0);
  TrialContext context{0, unused};
  try {
    return problem.start(context)->tensors();
  } catch (const Declined&) {
    return {};
  }
}

}  // namespace benchjit::driver
