// Runs what a library would run as the process exits, and nothing of any other library's.
#pragma once

#include "driver/harness/activity.hpp"

namespace benchjit::driver {

// For a library's constructors, and for its destructors.
inline constexpr double library_timeout_seconds = 10;

// A crash or a hang is the backend's. Unlike dlclose, it leaves the code in place for any threads that the library has
// started. The process must then end by _exit.
void run_destructors(const Backend& backend, void* library, Activity& activity);

}  // namespace benchjit::driver
