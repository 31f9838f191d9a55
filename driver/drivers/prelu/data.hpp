// The input values of each pass over a PReLU problem.
#pragma once

#include "driver/drivers/prelu/tensors.hpp"
#include "driver/harness/value_pools.hpp"
#include "driver/model/trial.hpp"

namespace benchjit::driver {

// A small problem has few chances to meet each special value, so it gets more passes.
int prelu_passes(const PreluTensors& tensors);

// Whether each slope's terms add up without rounding, so that its gradient has just one right value.
bool sums_are_exact(const PreluTensors& tensors, const Pass& pass);

void fill_prelu_inputs(const PreluTensors& tensors, const Pass& pass, ValuePools& values, const Buffers& buffers);

}  // namespace benchjit::driver
