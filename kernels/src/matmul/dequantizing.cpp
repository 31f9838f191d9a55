#include "matmul/dequantizing.hpp"

#include <optional>

#include "engine/core/chunk.hpp"
#include "engine/plan/axes.hpp"
#include "matmul/method.hpp"

namespace benchjit::matmul {

Placed dequantize(const MatmulDesc& desc, Arg input, Placed given, Place to, Staging& staging) {
  // Gives a tensor K as its last dimension, or undoes that.
  const auto turned = [&](Placed placed) {
    if (input == Arg::weights) placed.tensor = transposed(std::move(placed.tensor));
    return placed;
  };
  const std::int64_t own_group = group_along_depth(desc, input);
  given = staging.in_row_major(turned(std::move(given)));
  Dims by_line = given.tensor.dims;
  const std::int64_t group = own_group != 0 ? own_group : by_line.back();
  by_line.back() /= group;
  const Dims groups{engine::product(by_line), group};

  Errand errand;
  const auto values = [&](Arg arg, const TensorDesc* tensor) -> std::optional<engine::OperandId> {
    if (tensor == nullptr) return std::nullopt;
    const Placed placed = turned(staging.argument(arg, *tensor));
    if (engine::product(tensor->dims) == 1) return errand.operand(staging.in_row_major(placed).as({1, 1}));
    return errand.operand(staging.in_row_major(staging.spread(placed, by_line)).as({groups[0], 1}));
  };
  const auto zero_points = values(zero_points_of(input), values_for(desc.attributes.zero_points, input));
  const auto scales = values(
      scales_of(input), scales_vary_along_depth(desc, input) ? values_for(desc.attributes.scales, input) : nullptr);
  const Placed result{row_major(given.tensor.dims, DataType::f32), to};
  const engine::OperandId x = errand.operand(given.as(groups));
  const engine::OperandId y = errand.operand(result.as(groups));
  const auto formula = [=](engine::Chunk& chunk) {
    emit::Group value = chunk.load(x);
    if (zero_points) value = emit::sub(std::move(value), chunk.load(*zero_points));
    if (scales) value = emit::mul(std::move(value), chunk.load(*scales));
    chunk.store(y, std::move(value));
  };
  errand.computation.steps.push_back({y, DataType::f32, formula});
  staging.add(errand);
  return turned(result);
}

}  // namespace benchjit::matmul
