//   y = f(x0, x1)
#include <algorithm>
#include <limits>
#include <utility>

#include "ops/computations.hpp"
#include "ops/validation.hpp"
#include "ops/wrapping.hpp"

namespace benchjit::ops {

namespace {

bool has_wide_source(const BinaryDesc& desc) {
  return desc.src.type == DataType::s32 || desc.src1.type == DataType::s32;
}

bool is_relu(const PostOp& post_op) {
  const auto* function = std::get_if<EltwiseFunction>(&post_op);
  return function != nullptr && function->algorithm == EltwiseAlgorithm::relu && function->alpha == 0;
}

// Whether floating arithmetic would be exact, so that integers give the same in fewer instructions.
bool suits_integers(const BinaryDesc& desc) {
  const Attributes& attributes = desc.attributes;
  if (!attributes.scales.empty() || !attributes.zero_points.empty()) return false;
  if (!std::ranges::all_of(attributes.post_ops, is_relu)) return false;
  if (is_floating(desc.src.type) || is_floating(desc.src1.type) || is_floating(desc.dst.type)) return false;
  if (desc.condition && is_floating(desc.condition->type)) return false;
  return desc.algorithm != BinaryAlgorithm::div && (desc.algorithm != BinaryAlgorithm::mul || !has_wide_source(desc));
}

bool chooses_a_source(BinaryAlgorithm algorithm) {
  return algorithm == BinaryAlgorithm::min || algorithm == BinaryAlgorithm::max || algorithm == BinaryAlgorithm::select;
}

// min, max and select only choose a source, and rounding keeps values in order. So with an f32 dst, even s32 sources
// can be rounded to f32 first.
DataType floating_type_for(const BinaryDesc& desc) {
  const bool may_round_first =
      chooses_a_source(desc.algorithm) && desc.dst.type == DataType::f32 && desc.attributes.empty();
  return may_round_first ? DataType::f32 : computing_type({desc.src.type, desc.src1.type});
}

// Whether each result is 0, 1, or a source's value in dst's own type.
bool needs_no_rounding(const BinaryDesc& desc) {
  using enum BinaryAlgorithm;
  const BinaryAlgorithm algorithm = desc.algorithm;
  if (algorithm == add || algorithm == sub || algorithm == mul || algorithm == div) return false;
  return !chooses_a_source(algorithm) || (desc.src.type == desc.dst.type && desc.src1.type == desc.dst.type);
}

// The verb that computes the whole problem on unconverted bytes, if there is one.
std::optional<emit::Binary> byte_verb(const BinaryDesc& desc) {
  const auto is_like_dst = [&](const TensorDesc& input) {
    return input.type == desc.dst.type && input.dims == desc.dst.dims;
  };
  if (!suits_integers(desc) || has_wide_source(desc) || !is_like_dst(desc.src) || !is_like_dst(desc.src1))
    return std::nullopt;
  switch (desc.algorithm) {
    case BinaryAlgorithm::add: return emit::Binary::add_saturated;
    case BinaryAlgorithm::sub: return emit::Binary::sub_saturated;
    case BinaryAlgorithm::min: return emit::Binary::min;
    case BinaryAlgorithm::max: return emit::Binary::max;
    default: return std::nullopt;
  }
}

engine::Formula byte_formula(emit::Binary verb, bool rectifies, OperandId a, OperandId b, OperandId dst) {
  return [=](Chunk& chunk) {
    std::vector<Vec> bytes = chunk.load_bits(a);
    const Vec& value = bytes.front();
    compute(verb, value, value, chunk.load_bits(b).front());
    if (rectifies) max(value, value, splat(value, 0));
    chunk.store_bits(dst, std::move(bytes));
  };
}

// Clamps b so that a + b, or a - b, stays within s32. That makes the result saturate.
Group within_room(BinaryAlgorithm algorithm, const Group& a, Group b) {
  constexpr double lowest = std::numeric_limits<std::int32_t>::min();
  constexpr double highest = std::numeric_limits<std::int32_t>::max();
  const bool adds = algorithm == BinaryAlgorithm::add;
  b = max(std::move(b), adds ? sub(lowest, min(a, 0)) : sub(max(a, -1), highest));
  return min(std::move(b), adds ? sub(highest, max(a, 0)) : sub(min(a, -1), lowest));
}

}  // namespace

Computation computation_of(const BinaryDesc& desc) {
  validate(desc);
  Computation computation{"binary"};
  const Input first(computation, Arg::src, desc.src, desc.attributes);
  const Input second(computation, Arg::src1, desc.src1, desc.attributes);
  const Output dst(computation, desc.dst, desc.attributes);
  if (const std::optional<emit::Binary> verb = byte_verb(desc)) {
    const bool rectifies = !desc.attributes.post_ops.empty();
    computation.steps.push_back({dst.operand(), DataType::s32,
                                 byte_formula(*verb, rectifies, first.operand(), second.operand(), dst.operand())});
    return computation;
  }

  std::optional<OperandId> condition;
  if (desc.condition) condition = computation.argument(Arg::condition, *desc.condition);
  const BinaryAlgorithm algorithm = desc.algorithm;
  const bool in_integers = suits_integers(desc);
  const bool may_wrap =
      in_integers && has_wide_source(desc) && (algorithm == BinaryAlgorithm::add || algorithm == BinaryAlgorithm::sub);
  const Values values = needs_no_rounding(desc) ? Values::exact : Values::any;
  const auto formula = [=](Chunk& chunk) {
    Group a = first.load(chunk);
    Group b = second.load(chunk);
    if (may_wrap) b = within_room(algorithm, a, std::move(b));
    Group value = condition ? choose(chunk.load(*condition), std::move(a), std::move(b))
                            : combine(algorithm, std::move(a), std::move(b));
    dst.store(chunk, std::move(value), values);
  };
  const DataType computed = in_integers ? DataType::s32 : floating_type_for(desc);
  computation.steps.push_back({dst.operand(), computed, formula, dst.interleave()});
  return computation;
}

}  // namespace benchjit::ops

namespace benchjit {

void validate(const BinaryDesc& desc) {
  ops::validate_tensors({{Arg::src, desc.src}, {Arg::src1, desc.src1}, {Arg::dst, desc.dst}}, desc.attributes);
  ops::validate_broadcast(Arg::src, desc.src.dims, desc.dst.dims);
  ops::validate_broadcast(Arg::src1, desc.src1.dims, desc.dst.dims);
  ops::validate_binary(desc.algorithm, Arg::condition, desc.condition, desc.dst.dims);
}

Binary::Binary(const BinaryDesc& desc, const Options& options) : Operation(ops::computation_of(desc), options) {}

}  // namespace benchjit
