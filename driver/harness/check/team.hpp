// Watches OpenMP's threads round a call that starts its own parallel regions, where no Caller can.
#pragma once

#include "driver/model/findings.hpp"
#include "driver/model/trial.hpp"

namespace benchjit::driver {

bool starts_own_team(const Target& target);

// Wakes the team and gives each thread the default MXCSR. A thread that had to be woken by the call itself would find
// a small problem already done, and no race would show.
void gather_team(int threads);

// Reports a thread that was left with another MXCSR.
void inspect_team(int threads, Findings& findings);

}  // namespace benchjit::driver
