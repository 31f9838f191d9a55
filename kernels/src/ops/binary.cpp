//   y = f(x0, x1)
#include <algorithm>
#include <utility>

#include "engine/plan/axes.hpp"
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

// min, max and select only choose a source, and rounding keeps values in order. So even s32 sources can be rounded to
// f32 first, if dst is f32 or its range ends before that rounding begins.
DataType floating_type_for(const BinaryDesc& desc) {
  const bool shows_rounding = desc.dst.type == DataType::s32 || desc.dst.type == DataType::bf16;
  const bool may_round_first = chooses_a_source(desc.algorithm) && !shows_rounding && desc.attributes.empty();
  return may_round_first ? DataType::f32 : computing_type({desc.src.type, desc.src1.type});
}

bool is_comparison(BinaryAlgorithm algorithm) {
  return algorithm >= BinaryAlgorithm::ge && algorithm <= BinaryAlgorithm::ne;
}

// Whether each result is 0, 1, or a source's value in dst's own type.
bool needs_no_rounding(const BinaryDesc& desc) {
  return is_comparison(desc.algorithm) ||
         (chooses_a_source(desc.algorithm) && desc.src.type == desc.dst.type && desc.src1.type == desc.dst.type);
}

// Whether the whole problem can be computed in lanes of one byte.
bool suits_bytes(const BinaryDesc& desc) {
  if (!suits_integers(desc) || desc.src.type != desc.src1.type || bytes_of(desc.src.type) != 1) return false;
  if (desc.src.dims != desc.dst.dims && desc.src1.dims != desc.dst.dims) return false;
  if (is_comparison(desc.algorithm)) return bytes_of(desc.dst.type) == 1;
  return desc.dst.type == desc.src.type && desc.algorithm != BinaryAlgorithm::mul && !desc.condition;
}

bool is_broadcast_scalar(const TensorDesc& input, const BinaryDesc& desc) {
  return input.dims != desc.dst.dims && engine::product(input.dims) == 1;
}

// Copies each lane's low byte into its other three.
emit::Vec with_byte_repeated(emit::Vec lanes) {
  const emit::Source low_byte = emit::splat_bits(lanes, 0xff);
  const emit::Source ones = emit::splat_bits(lanes, 0x01010101);
  return mul(bit_and(std::move(lanes), low_byte), ones);
}

// A scalar input must have been prepared by with_byte_repeated.
engine::Formula byte_formula(const BinaryDesc& desc, OperandId first, OperandId second, OperandId dst) {
  return [=](Chunk& chunk) {
    const auto bytes_in = [&](OperandId input, const TensorDesc& tensor) {
      if (tensor.dims == desc.dst.dims) return Group(chunk.load_bits(input));
      // A broadcast input comes in wider lanes. Narrowing it costs less than widening the other and narrowing the
      // result.
      std::vector<emit::Vec> wide = chunk.load(input).release();
      if (!is_broadcast_scalar(tensor, desc)) return Group(chunk.narrow(std::move(wide), tensor.type, Values::exact));
      return Group(std::vector{wide.front().as(chunk.shape_of_bits(tensor.type))});
    };
    Group value = bytes_in(first, desc.src);
    Group other = bytes_in(second, desc.src1);
    if (desc.algorithm == BinaryAlgorithm::add || desc.algorithm == BinaryAlgorithm::sub) {
      const auto verb =
          desc.algorithm == BinaryAlgorithm::add ? emit::Binary::add_saturated : emit::Binary::sub_saturated;
      value = group_result(verb, std::move(value), std::move(other));
    } else {
      value = combine(desc.algorithm, std::move(value), std::move(other));
    }
    if (!desc.attributes.post_ops.empty()) value = max(std::move(value), 0.0);
    chunk.store_bits(dst, std::move(value).release());
  };
}

Computation byte_computation(const BinaryDesc& desc) {
  Computation computation{"binary"};
  const auto input = [&](Arg arg, const TensorDesc& tensor) {
    engine::Operand operand{tensor, arg};
    if (is_broadcast_scalar(tensor, desc)) operand.prepare = with_byte_repeated;
    return computation.add(operand);
  };
  const OperandId first = input(Arg::src, desc.src);
  const OperandId second = input(Arg::src1, desc.src1);
  const OperandId dst = computation.argument(Arg::dst, desc.dst);
  computation.steps.push_back({dst, DataType::s32, byte_formula(desc, first, second, dst)});
  return computation;
}

}  // namespace

Computation computation_of(const BinaryDesc& desc) {
  validate(desc);
  if (suits_bytes(desc)) return byte_computation(desc);
  Computation computation{"binary"};
  const Input first(computation, Arg::src, desc.src, desc.attributes);
  const Input second(computation, Arg::src1, desc.src1, desc.attributes);
  const Output dst(computation, desc.dst, desc.attributes);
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
