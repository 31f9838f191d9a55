// The kernel that copies or reduces an array: a loop over its whole vectors, then one partial vector.
#pragma once

#include <memory>

#include "driver/drivers/tail/spec.hpp"
#include "driver/model/trial.hpp"

namespace benchjit::driver {

// Its tensors are the array and the result.
std::unique_ptr<Kernel> generate_tail(Isa isa, const TailSpec& spec);

}  // namespace benchjit::driver
