// One piece of a sweep: each pass is the next chunk of inputs, and what is found adds up over the passes.
#pragma once

#include <cstdint>
#include <memory>

#include "driver/drivers/tensor/operation.hpp"
#include "driver/drivers/tensor/swept_inputs.hpp"
#include "reference/core/function_bounds.hpp"

namespace benchjit::driver {

// A chunk and its truth stay in the second cache while every kernel takes its turn.
inline constexpr std::int64_t sweep_chunk = 1 << 15;

// `operation` applies `curve` to one chunk: to its first tensor, and backward with a diff_dst of ones. The context
// names the piece.
std::unique_ptr<Trial> start_sweep_trial(std::unique_ptr<const TensorOperation> operation, reference::Curve curve,
                                         const Sweep& sweep, TrialContext& context);

}  // namespace benchjit::driver
