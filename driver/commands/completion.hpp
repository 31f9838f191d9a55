// Bash completion, made from the declarations of options, drivers and subcommands.
#pragma once

#include <string>

namespace benchjit::driver {

std::string bash_completion();

}  // namespace benchjit::driver
