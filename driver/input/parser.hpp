// Reads a command line, and the batch files that it names, into jobs.
#pragma once

#include <span>
#include <string>

#include "driver/input/selection.hpp"

namespace benchjit::driver {

// Throws an exception whose message names the file, the line and the token, and says what would be right.
RunPlan parse_arguments(std::span<const std::string> arguments, Drivers drivers);

}  // namespace benchjit::driver
