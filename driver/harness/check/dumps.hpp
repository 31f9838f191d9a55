// The raw tensors of --buffer-prefix and --dump-prefix, and the disassemblies of --dump-code.
#pragma once

#include <set>
#include <span>
#include <string>

#include "driver/model/driver.hpp"
#include "driver/model/trial.hpp"

namespace benchjit::driver {

// The files that a run will read. Throws std::invalid_argument for a problem that has none, or one of the wrong size.
std::set<std::string> given_tensor_files(std::span<const Job> jobs);

// Before the run. Throws as that does, and for a dump that would replace a given input with a result.
void validate_tensor_files(std::span<const Job> jobs);

// Replaces the inputs that have a file.
void load_tensors(const std::string& prefix, std::span<const Tensor> tensors, const Buffers& buffers);

void dump_tensors(const std::string& prefix, std::span<const Tensor> tensors, const Buffers& buffers);

// Writes one file, named after the problem and the target.
void dump_code(const std::string& folder, const Description& problem, const Target& target, const Kernel& kernel);

// Creates it if need be. Throws std::runtime_error if it can't be written.
void prepare_code_folder(const std::string& folder);

}  // namespace benchjit::driver
