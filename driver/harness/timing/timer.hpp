// Times a job's kernels, and the limit beside them.
#pragma once

#include "driver/harness/candidate.hpp"

namespace benchjit::driver {

// All in turns, on the same buffers.
void measure(const JobContext& job, const Candidates& candidates);

}  // namespace benchjit::driver
