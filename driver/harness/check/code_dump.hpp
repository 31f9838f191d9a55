// Writes kernels' disassembly, for --dump-code.
#pragma once

#include <string>
#include <vector>

#include "driver/model/driver.hpp"
#include "driver/model/trial.hpp"

namespace benchjit::driver {

// Writes one file, named after the problem and the target.
void dump_code(const std::string& folder, const Description& problem, const Target& target, const Kernel& kernel);

// Creates it if need be. Throws std::runtime_error if it can't be written.
void prepare_code_folder(const std::string& folder);

}  // namespace benchjit::driver
