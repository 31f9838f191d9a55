// The kernels that can run a PReLU problem: ours, the reference, and a plugin's.
#pragma once

#include <memory>

#include "driver/drivers/prelu/tensors.hpp"
#include "driver/model/trial.hpp"

namespace benchjit::driver {

// The kernel keeps a reference to `tensors`.
std::unique_ptr<Kernel> create_prelu_kernel(const PreluTensors& tensors, const Target& target);

}  // namespace benchjit::driver
