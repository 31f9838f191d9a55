// Chooses the passes that kernels get.
#pragma once

#include "driver/harness/candidate.hpp"

namespace benchjit::driver {

// A candidate's result holds the findings of its first pass that fails.
void check(const JobContext& job, const Candidates& candidates);

// One more pass, at the addresses that they were timed on: a kernel may have stopped working meanwhile.
void check_after_timing(const JobContext& job, const Candidates& candidates);

// One call of each, for --mode=R.
void run_unchecked(const JobContext& job, const Candidates& candidates);

// Every pass of one piece of a sweep, whatever values are wrong. Each result gains its accuracy.
void sweep(const JobContext& job, const Candidates& candidates);

}  // namespace benchjit::driver
