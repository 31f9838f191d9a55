// The main command: runs the problems that the arguments name, and reports them.
#pragma once

#include <span>
#include <string>

#include "driver/commands/exit_status.hpp"

namespace benchjit::driver {

// After SIGINT, SIGTERM or SIGHUP it finishes the report and then ends the process by that signal.
ExitStatus run_command(std::span<const std::string> arguments);

}  // namespace benchjit::driver
