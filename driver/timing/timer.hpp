// Times a job's kernels, and the memory limit beside them.
#pragma once

#include <cstddef>

#include "driver/run/candidate.hpp"

namespace benchjit::driver {

// All in turns, on the same buffers. `scratch_bytes` is the most that any of them needs.
void measure(const JobContext& job, std::size_t scratch_bytes, const Candidates& candidates);

}  // namespace benchjit::driver
