// Runs repro lines in a fresh benchjit process, which may be of another build.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "driver/model/result.hpp"

namespace benchjit::driver {

// Each line must make one result. They fail if the process ends badly for a reason that its report doesn't give.
// Throws std::runtime_error, with the program's last words, if there is no such report, and Interrupted.
std::vector<Result> run_in_program(const std::string& program, std::span<const std::string> lines);

}  // namespace benchjit::driver
