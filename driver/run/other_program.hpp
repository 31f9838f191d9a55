// Runs repro lines in a fresh benchjit process, of this release or any other.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "driver/model/result.hpp"

namespace benchjit::driver {

// Each line must make one result. Throws std::runtime_error, with the program's last words, if it gives no such report.
std::vector<Result> run_in_program(const std::string& program, std::span<const std::string> lines);

}  // namespace benchjit::driver
