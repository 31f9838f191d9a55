// What the program's exit status means.
#pragma once

#include <cstdint>

namespace benchjit::driver {

enum class ExitStatus : std::uint8_t { success = 0, failure = 1, bad_input = 2 };

}  // namespace benchjit::driver
