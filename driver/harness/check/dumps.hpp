// The files that a job reads and writes beside the report: tensors and disassembly.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "driver/model/driver.hpp"
#include "driver/model/trial.hpp"

namespace benchjit::driver {

// Whether any input has a file under the prefix. Throws std::invalid_argument for one not of its tensor's size.
bool has_tensor_files(const std::string& prefix, std::span<const Tensor> tensors);

// The same before the run, with a warning if there are none.
void validate_tensor_files(const std::string& prefix, const Problem& problem);

// Replaces the inputs that have a file.
void load_tensors(const std::string& prefix, std::span<const Tensor> tensors, const Buffers& buffers);

void dump_tensors(const std::string& prefix, std::span<const Tensor> tensors, const Buffers& buffers);

// Writes one file, named after the problem and the target.
void dump_code(const std::string& folder, const Description& problem, const Target& target, const Kernel& kernel);

// Creates it if need be. Throws std::runtime_error if it can't be written.
void prepare_code_folder(const std::string& folder);

}  // namespace benchjit::driver
