// The kernels that can run a tensor operation: ours, the reference, a plugin's, and a function with or without an
// argument list.
#pragma once

#include <memory>

#include "benchjit/matmul.hpp"
#include "driver/drivers/tensor/operation.hpp"

namespace benchjit::driver {

// Each kernel keeps a reference to `operation`. Without `recent`, a kernel of ours is always generated afresh.
std::unique_ptr<Kernel> create_kernel(const TensorOperation& operation, const Target& target, RecentKernels* recent);
std::unique_ptr<Kernel> jit_kernel(const TensorOperation& operation, const Operation& generated);
std::unique_ptr<Kernel> jit_kernel(const TensorOperation& operation, const Matmul& generated);
std::unique_ptr<Kernel> plain_function_kernel(const TensorOperation& operation, const Target& target);
std::unique_ptr<Kernel> listed_function_kernel(const TensorOperation& operation, const Target& target);
std::unique_ptr<Kernel> plugin_kernel(const TensorOperation& operation, const Target& target);

}  // namespace benchjit::driver
