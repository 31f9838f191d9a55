// Decides what a command line asks for: a run, a subcommand, help or the version.
#pragma once

#include <span>
#include <string>

#include "driver/commands/exit_status.hpp"

namespace benchjit::driver {

// Without the program's name. Throws for bad input.
ExitStatus dispatch(std::span<const std::string> arguments);

}  // namespace benchjit::driver
