// Turns each operation's descriptor into a Computation for the engine. Each function validates the descriptor first.
#pragma once

#include "benchjit/binary.hpp"
#include "benchjit/eltwise.hpp"
#include "benchjit/lnorm.hpp"
#include "benchjit/prelu.hpp"
#include "benchjit/reduction.hpp"
#include "benchjit/reorder.hpp"
#include "benchjit/softmax.hpp"
#include "engine/core/computation.hpp"

namespace benchjit::ops {

engine::Computation computation_of(const PreluDesc& desc, Isa isa);
engine::Computation computation_of(const EltwiseDesc& desc);
engine::Computation computation_of(const BinaryDesc& desc);
engine::Computation computation_of(const ReorderDesc& desc);
engine::Computation computation_of(const ReductionDesc& desc);
engine::Computation computation_of(const SoftmaxDesc& desc);
engine::Computation computation_of(const LnormDesc& desc);

}  // namespace benchjit::ops
