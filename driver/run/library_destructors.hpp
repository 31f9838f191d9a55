// Runs what a library would run as the process exits, and nothing of any other library's.
#pragma once

#include <cstddef>

namespace benchjit::driver {

// How many the process has. The next one that is loaded has this number.
std::size_t count_libraries();

// Does nothing if there is no such library. Unlike dlclose, it leaves the code in place for any threads that the
// library has started. The process must then end by _exit.
void run_destructors(std::size_t library);

}  // namespace benchjit::driver
