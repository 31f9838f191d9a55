// Loads the libraries that a run names, once it is known that they load and can share a process.
#pragma once

#include <span>

#include "driver/run/preparation.hpp"

namespace benchjit::driver {

// Fills in the plugins, and the backends that are broken. Throws for a library that won't load, and for two that clash.
void load_libraries(std::span<const Job> jobs, Preparation& preparation);

}  // namespace benchjit::driver
