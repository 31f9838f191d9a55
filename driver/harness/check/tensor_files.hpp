// The raw files of --buffer-prefix and --dump-prefix.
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

}  // namespace benchjit::driver
