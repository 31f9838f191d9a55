//   y = exp(x - max) / sum of exp(x - max)          dx = y * (dy - sum of dy * y)
//   y = x - max - log(sum of exp(x - max))          dx = dy - exp(y) * sum of dy
#include <limits>
#include <utility>

#include "benchjit/math/functions.hpp"
#include "known.hpp"
#include "ops/computations.hpp"
#include "ops/validation.hpp"
#include "ops/wrapping.hpp"

namespace benchjit::ops {

namespace {

// A power is exp(x - max). Those of a longer row would leave the caches, so computing them twice is no slower than
// keeping them, and needs no scratch.
constexpr std::int64_t max_kept_powers = std::int64_t{1} << 21;

// exp(shifted), avoiding subnormal results, which are slow. If dst's type is sure to round them to zero, the input is
// clamped so that the result is tiny but normal. Otherwise a test for them pays only in short rows of integers: their
// values are often that far apart, and there is little other work to hide the delay.
Group power_for(const SoftmaxDesc& desc, Group shifted) {
  constexpr double negligible = -50;
  constexpr double surely_subnormal = -87.5;
  constexpr std::int64_t short_row = 16;
  const bool has_range_of_f32 = desc.dst.type == DataType::f32 || desc.dst.type == DataType::bf16;
  if (!has_range_of_f32 && desc.attributes.empty()) {
    shifted = max_or_nan(std::move(shifted), negligible);
  } else if (!is_floating(desc.src.type) && desc.src.dims[desc.axis] < short_row) {
    const GroupCondition vanishes = compare(Comparison::less, shifted, surely_subnormal);
    shifted = select(vanishes, -std::numeric_limits<double>::infinity(), std::move(shifted));
  }
  return math::exp_of_non_positive(std::move(shifted));
}

// The maximum to subtract from a row, made finite. A row that is all -inf then gets powers of 0 instead of NaN. Any
// other row's sum is 1 or more, so clamping the sum to 1 affects only such rows.
Group finite_shift(Group maximum) {
  return emit::max(std::move(maximum), double{std::numeric_limits<float>::lowest()});
}

// For an axis of length 1, where each element is its own row and its own maximum.
void add_lone_softmax(Computation& computation, const SoftmaxDesc& desc) {
  const Input src(computation, Arg::src, desc.src, desc.attributes);
  const Output dst(computation, desc.dst, desc.attributes);
  const auto normalize = [=](Chunk& chunk) {
    const Group x = src.centred(chunk);
    Group y = sub(x, desc.algorithm == SoftmaxAlgorithm::softmax_inf_as_zero ? finite_shift(x) : x);
    if (desc.algorithm != SoftmaxAlgorithm::logsoftmax) y = math::exp_of_non_positive(std::move(y));
    dst.store(chunk, src.scaled(chunk, std::move(y)), Values::flushable);
  };
  computation.steps.push_back({dst.operand(), DataType::f32, normalize, four_at_once});
}

void add_softmax_forward(Computation& computation, const SoftmaxDesc& desc, const TensorDesc& rows) {
  constexpr DataType f32 = DataType::f32;
  const bool logarithm = desc.algorithm == SoftmaxAlgorithm::logsoftmax;
  const bool zero_if_masked = desc.algorithm == SoftmaxAlgorithm::softmax_inf_as_zero;
  const bool keeps_powers = !logarithm && desc.src.dims[desc.axis] <= max_kept_powers;
  const Input src(computation, Arg::src, desc.src, desc.attributes);
  const Output dst(computation, desc.dst, desc.attributes);
  const OperandId maximum = computation.total(emit::Binary::max, rows);
  const OperandId shift = zero_if_masked ? computation.temporary(rows) : maximum;
  const OperandId powers =
      computation.add({.tensor = engine::reduced_to(desc.src, desc.src.dims, f32),
                       .host = desc.attributes.post_ops.empty() ? std::optional(dst.operand()) : std::nullopt});
  const OperandId sum = computation.total(emit::Binary::add, rows);
  const OperandId correction = computation.temporary(rows);  // 1 / sum, or its logarithm.
  const auto shifted = [=](Chunk& chunk) {
    Group x = src.centred(chunk);
    return sub(std::move(x), chunk.load(shift));
  };
  const Values values = engine::values_of(desc.src.type) == Values::in_range ? Values::in_range : Values::flushable;

  // The plain `max` may drop a NaN, but the NaN still reaches the sum.
  const auto find_maximum = [=](Chunk& chunk) { chunk.accumulate(maximum, src.centred(chunk)); };
  const auto keep_finite = [=](Chunk& chunk) { chunk.store(shift, finite_shift(chunk.load(maximum))); };
  const auto sum_powers = [=](Chunk& chunk) {
    const Group power = power_for(desc, shifted(chunk));
    if (keeps_powers) chunk.store(powers, power);
    chunk.accumulate(sum, power);
  };
  const auto find_correction = [=](Chunk& chunk) {
    Group total = chunk.load(sum);
    if (zero_if_masked) total = emit::max(1.0, std::move(total));
    chunk.store(correction, logarithm ? math::log(std::move(total), f32) : emit::div(1.0, std::move(total)));
  };
  const auto normalize = [=](Chunk& chunk) {
    Group y = keeps_powers ? chunk.load(powers) : shifted(chunk);
    if (!keeps_powers && !logarithm) y = power_for(desc, std::move(y));
    y = combine(logarithm ? BinaryAlgorithm::sub : BinaryAlgorithm::mul, std::move(y), chunk.load(correction));
    dst.store(chunk, src.scaled(chunk, std::move(y)), values);
  };

  std::vector<engine::Step>& steps = computation.steps;
  steps.push_back({src.operand(), f32, find_maximum, four_at_once});
  if (zero_if_masked) steps.push_back({shift, f32, keep_finite});
  steps.push_back({src.operand(), f32, sum_powers, four_at_once});
  steps.push_back({correction, f32, find_correction});
  steps.push_back({dst.operand(), f32, normalize, four_at_once});
}

void add_softmax_backward(Computation& computation, const SoftmaxDesc& desc, const TensorDesc& rows) {
  const bool logarithm = desc.algorithm == SoftmaxAlgorithm::logsoftmax;
  const OperandId dst = computation.argument(Arg::dst, desc.dst);
  const OperandId diff_dst = computation.argument(Arg::diff_dst, desc.dst);
  const OperandId diff_src = computation.argument(Arg::diff_src, desc.src);
  const OperandId sum = computation.total(emit::Binary::add, rows);

  const auto find_sum = [=](Chunk& chunk) {
    const Group dy = chunk.load(diff_dst);
    if (logarithm) return chunk.accumulate(sum, dy);
    chunk.accumulate_product(sum, dy, chunk.load(dst));
  };
  const auto gradient = [=](Chunk& chunk) {
    Group y = logarithm ? math::exp(chunk.load(dst), DataType::f32) : chunk.load(dst);
    Group dy = chunk.load(diff_dst);
    Group dx = logarithm ? neg_mul_add(std::move(y), chunk.load(sum), std::move(dy))
                         : mul(sub(std::move(dy), chunk.load(sum)), std::move(y));
    chunk.store(diff_src, std::move(dx), Values::flushable);
  };
  computation.steps.push_back({diff_dst, DataType::f32, find_sum, four_at_once});
  computation.steps.push_back({diff_src, DataType::f32, gradient, four_at_once});
}

}  // namespace

Computation computation_of(const SoftmaxDesc& desc) {
  validate(desc);
  Dims dims = desc.src.dims;
  dims[desc.axis] = 1;
  Computation computation{.name = "softmax", .rows = dims};
  if (desc.direction == Direction::forward && desc.src.dims == dims) {
    add_lone_softmax(computation, desc);
  } else if (desc.direction == Direction::forward) {
    add_softmax_forward(computation, desc, engine::reduced_to(desc.src, dims, DataType::f32));
  } else {
    add_softmax_backward(computation, desc, engine::reduced_to(desc.dst, dims, DataType::f32));
  }
  return computation;
}

}  // namespace benchjit::ops

namespace benchjit {

void validate(const SoftmaxDesc& desc) {
  require_known("the softmax algorithm", desc.algorithm, SoftmaxAlgorithm::softmax_inf_as_zero);
  ops::validate_tensors({{Arg::src, desc.src}, {Arg::dst, desc.dst}}, desc.attributes, desc.direction);
  ops::validate_same_dims(desc.src.dims, desc.dst.dims);
  if (desc.axis >= desc.src.dims.size()) {
    ops::refuse("the axis is " + std::to_string(desc.axis) + ", but must be below the rank, " +
                std::to_string(desc.src.dims.size()));
  }
}

Softmax::Softmax(const SoftmaxDesc& desc, const Options& options) : Operation(ops::computation_of(desc), options) {}

}  // namespace benchjit
