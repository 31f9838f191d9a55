// Finds out which instructions a call executes, by single-stepping it, to hold compiled code to an ISA.
#pragma once

#include <functional>

#include "benchjit/code.hpp"
#include "benchjit/isa.hpp"
#include "driver/harness/activity.hpp"
#include "driver/model/findings.hpp"

namespace benchjit::driver {

// Whether it is of this program, or of one of the system's libraries, which choose their code by the CPU.
bool is_system_code(const void* address);

// Holds to the ISA what `calls` runs through its Caller. The system's code is exempt. False if nothing else was seen.
bool audit_by_stepping(const std::function<void(Caller&)>& calls, Isa isa, Activity& activity, Findings& findings);

}  // namespace benchjit::driver
