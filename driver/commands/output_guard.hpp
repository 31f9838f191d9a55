// Keeps a run's outputs from destroying files that are still wanted.
#pragma once

#include "driver/input/selection.hpp"

namespace benchjit::driver {

// Throws std::invalid_argument if the report would replace an input, or if an output that a batch file names would
// replace a file that isn't known to be benchjit's. A batch file may be a stranger's.
void refuse_destroying_files(const RunPlan& plan);

}  // namespace benchjit::driver
