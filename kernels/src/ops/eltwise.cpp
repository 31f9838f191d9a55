//   y = f(x)        dx = dy * f'(x)
#include <utility>

#include "benchjit/math/activations.hpp"
#include "ops/computations.hpp"
#include "ops/validation.hpp"
#include "ops/wrapping.hpp"

namespace benchjit::ops {

Computation computation_of(const EltwiseDesc& desc) {
  validate(desc);
  const EltwiseFunction function = desc.function;
  const DataType computed = computing_type({desc.src.type});
  const DataType rounded_to = desc.attributes.empty() ? desc.src.type : computed;
  const bool is_long = is_transcendental(function.algorithm);
  // A cheaper form may land just below the smallest normal where the true value is just above it.
  const Values values = is_long && rounded_to == computed ? Values::flushable : Values::any;
  Computation computation{"eltwise"};

  if (desc.direction == Direction::forward) {
    const Input src(computation, Arg::src, desc.src, desc.attributes);
    const Output dst(computation, desc.src, desc.attributes);
    const auto formula = [=](Chunk& chunk) {
      dst.store(chunk, math::activate(function, src.load(chunk), rounded_to), values);
    };
    computation.steps.push_back({dst.operand(), computed, formula, is_long ? four_at_once : dst.interleave()});
    return computation;
  }

  const OperandId data = computation.argument(reads_dst_backward(function.algorithm) ? Arg::dst : Arg::src, desc.src);
  const OperandId diff_dst = computation.argument(Arg::diff_dst, desc.src);
  const OperandId diff_src = computation.argument(Arg::diff_src, desc.src);
  const auto formula = [=](Chunk& chunk) {
    Group x = chunk.load(data);
    chunk.store(diff_src, math::activation_gradient(function, std::move(x), chunk.load(diff_dst), rounded_to), values);
  };
  computation.steps.push_back({diff_src, computed, formula, is_long ? four_at_once : 1});
  return computation;
}

}  // namespace benchjit::ops

namespace benchjit {

void validate(const EltwiseDesc& desc) {
  ops::validate_tensors({{Arg::src, desc.src}, {Arg::dst, desc.src}}, desc.attributes, desc.direction);
  ops::validate_function(desc.function);
  if (desc.direction == Direction::backward && desc.function.algorithm == EltwiseAlgorithm::round) {
    ops::refuse("round has no gradient");
  }
}

Eltwise::Eltwise(const EltwiseDesc& desc, const Options& options) : Operation(ops::computation_of(desc), options) {}

}  // namespace benchjit
