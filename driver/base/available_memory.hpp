// How much more memory this process may take.
#pragma once

#include <cstddef>

namespace benchjit::driver {

// The least of what the system has available and what its cgroups, `ulimit -v` and `ulimit -d` leave.
std::size_t available_memory();

}  // namespace benchjit::driver
