//   y = f(x)        dx = dy * f'(x)
#include <cmath>
#include <optional>
#include <utility>

#include "benchjit/math/activations.hpp"
#include "ops/computations.hpp"
#include "ops/validation.hpp"
#include "ops/wrapping.hpp"

namespace benchjit::ops {

namespace {

// Whether each result is zero or an input, at most with another sign, and so needs no rounding.
bool only_chooses(const EltwiseDesc& desc) {
  using enum EltwiseAlgorithm;
  const EltwiseFunction& function = desc.function;
  if (function.algorithm == abs) return is_floating(desc.src.type);
  return (function.algorithm == relu || function.algorithm == relu_dst) && function.alpha == 0;
}

// For a function that only clamps integers, returns the same function for s32 lanes, with its bounds rounded.
std::optional<EltwiseFunction> on_integers(const EltwiseDesc& desc) {
  using enum EltwiseAlgorithm;
  if (is_floating(desc.src.type) || desc.direction != Direction::forward || !desc.attributes.empty())
    return std::nullopt;
  if (only_chooses(desc)) return desc.function;
  const EltwiseFunction& function = desc.function;
  if (function.algorithm != clip && function.algorithm != clip_v2 && function.algorithm != clip_v2_dst)
    return std::nullopt;
  const auto is_within_s32 = [](float bound) { return std::fabs(bound) < 0x1p31F; };
  if (!is_within_s32(function.alpha) || !is_within_s32(function.beta)) return std::nullopt;
  return EltwiseFunction{clip, std::nearbyint(function.alpha), std::nearbyint(function.beta)};
}

}  // namespace

Computation computation_of(const EltwiseDesc& desc) {
  validate(desc);
  const std::optional<EltwiseFunction> integer_form = on_integers(desc);
  const EltwiseFunction function = integer_form.value_or(desc.function);
  const DataType computed = integer_form ? DataType::s32 : computing_type({desc.src.type});
  const DataType rounded_to = desc.attributes.empty() ? desc.src.type : computed;
  const bool is_long = is_transcendental(function.algorithm);
  // Subnormal results may be flushed only with the full-accuracy forms. The cheaper ones, for narrow types, may land
  // just below the smallest normal where the true value is just above it.
  Values values = is_long && rounded_to == computed ? Values::flushable : Values::any;
  if (only_chooses(desc)) values = Values::exact;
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
