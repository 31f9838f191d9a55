#include "ops/wrapping.hpp"

#include <algorithm>
#include <utility>

#include "benchjit/math/activations.hpp"

namespace benchjit::ops {

namespace {

std::optional<OperandId> add_if_given(Computation& computation, const std::vector<Quantization>& all, Arg tensor,
                                      Arg (*arg_of)(Arg), engine::Preparation prepare = nullptr) {
  const TensorDesc* values = values_for(all, tensor);
  if (values == nullptr) return std::nullopt;
  return computation.add({.tensor = *values, .arg = arg_of(tensor), .prepare = std::move(prepare)});
}

Vec one_over(const Vec& value) {
  return emit::div(in_register(value.generator(), value.shape(), splat(value, 1)), value);
}

}  // namespace

const TensorDesc* values_for(const std::vector<Quantization>& all, Arg tensor) {
  const auto found = std::ranges::find(all, tensor, &Quantization::tensor);
  return found == all.end() ? nullptr : &found->values;
}

Input::Input(Computation& computation, Arg arg, const TensorDesc& tensor, const Attributes& attributes)
    : operand_(computation.argument(arg, tensor)),
      zero_point_(add_if_given(computation, attributes.zero_points, arg, zero_points_of)),
      scale_(add_if_given(computation, attributes.scales, arg, scales_of)) {}

Group Input::centred(Chunk& chunk) const {
  Group value = chunk.load(operand_);
  return zero_point_ ? sub(std::move(value), chunk.load(*zero_point_)) : std::move(value);
}

Group Input::scaled(Chunk& chunk, Group value) const {
  return scale_ ? mul(std::move(value), chunk.load(*scale_)) : std::move(value);
}

Output::Output(Computation& computation, const TensorDesc& dst, const Attributes& attributes)
    : operand_(computation.argument(Arg::dst, dst)), is_plain_(attributes.empty()) {
  for (const PostOp& post_op : attributes.post_ops) {
    chain_.push_back(link_of(computation, chain_.size(), post_op, dst));
    const auto* function = std::get_if<EltwiseFunction>(&post_op);
    if (function != nullptr && is_transcendental(function->algorithm)) interleave_ = four_at_once;
  }
  const auto reciprocal = add_if_given(computation, attributes.scales, Arg::dst, scales_of, one_over);
  const auto zero_point = add_if_given(computation, attributes.zero_points, Arg::dst, zero_points_of);
  chain_.emplace_back([=](Chunk& chunk, Group value) {
    if (!reciprocal) return zero_point ? add(std::move(value), chunk.load(*zero_point)) : std::move(value);
    Group factor = chunk.load(*reciprocal);
    if (!zero_point) return mul(std::move(value), std::move(factor));
    return mul_add(std::move(value), std::move(factor), chunk.load(*zero_point));
  });
}

Output::Link Output::link_of(Computation& computation, std::size_t index, const PostOp& post_op,
                             const TensorDesc& dst) {
  if (const auto* function = std::get_if<EltwiseFunction>(&post_op)) {
    return [function = *function](Chunk&, Group value) {
      const DataType lanes = value.type();
      return math::activate(function, std::move(value), lanes);
    };
  }
  if (const auto* sum = std::get_if<SumPostOp>(&post_op)) {
    const OperandId before = computation.argument(Arg::dst, {dst.dims, sum->type.value_or(dst.type), dst.layout});
    return [before, sum = *sum](Chunk& chunk, Group value) {
      Group held = chunk.load(before);
      if (sum.zero_point != 0) held = sub(std::move(held), static_cast<double>(sum.zero_point));
      if (sum.scale == 1) return add(std::move(value), std::move(held));
      return mul_add(std::move(held), static_cast<double>(sum.scale), std::move(value));
    };
  }
  if (const auto* prelu = std::get_if<PreluPostOp>(&post_op)) {
    const OperandId weights = computation.argument(of_post_op(index, Arg::weights), prelu->weights);
    return [weights](Chunk& chunk, Group value) {
      const GroupCondition takes_slope = not_positive(value);
      return sloped(takes_slope, std::move(value), chunk.load(weights));
    };
  }
  const auto& binary = std::get<BinaryPostOp>(post_op);
  const OperandId second = computation.argument(of_post_op(index, Arg::src1), binary.src1);
  if (!binary.condition) {
    return [second, algorithm = binary.algorithm](Chunk& chunk, Group value) {
      return combine(algorithm, std::move(value), chunk.load(second));
    };
  }
  const OperandId condition = computation.argument(of_post_op(index, Arg::condition), *binary.condition);
  return [second, condition](Chunk& chunk, Group value) {
    const Group picks = chunk.load(condition);
    return choose(picks, std::move(value), chunk.load(second));
  };
}

void Output::store(Chunk& chunk, Group value, Values values) const {
  for (const Link& link : chain_) value = link(chunk, std::move(value));
  chunk.store(operand_, std::move(value), is_plain_ ? values : Values::any);
}

}  // namespace benchjit::ops
