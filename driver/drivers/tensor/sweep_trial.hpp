// One piece of a sweep: each pass is the next chunk of inputs, and what is found adds up over the passes.
#pragma once

#include <memory>

#include "driver/drivers/tensor/operation.hpp"
#include "driver/drivers/tensor/swept_inputs.hpp"
#include "reference/core/function_bounds.hpp"

namespace benchjit::driver {

// `operation` applies `curve` to one chunk: to its first tensor, and backward with a diff_dst of ones.
std::unique_ptr<Trial> start_sweep_trial(std::unique_ptr<const TensorOperation> operation, reference::Curve curve,
                                         SweptInputs inputs, TrialContext& context);

}  // namespace benchjit::driver
