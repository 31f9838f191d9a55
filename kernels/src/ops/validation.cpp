#include "ops/validation.hpp"

#include <algorithm>
#include <stdexcept>
#include <vector>

#include "known.hpp"

namespace benchjit::ops {

namespace {

void validate_operand(Arg arg, const TensorDesc& tensor, const Dims& full) {
  validate_ordinary(arg, tensor);
  validate_broadcast(arg, tensor.dims, full);
}

void validate_quantizations(const std::vector<Quantization>& all, Arg (*arg_of)(Arg),
                            std::initializer_list<NamedTensor> tensors) {
  for (const Quantization& quantization : all) {
    if (quantization.tensor < Arg::src || quantization.tensor > Arg::diff_shift) {
      refuse("scales and zero points can't be of argument " + std::to_string(static_cast<int>(quantization.tensor)));
    }
    const Arg arg = arg_of(quantization.tensor);
    const auto* tensor = std::ranges::find(tensors, quantization.tensor, &NamedTensor::arg);
    if (tensor == tensors.end()) refuse("the operation takes no " + name(arg));
    if (std::ranges::count(all, quantization.tensor, &Quantization::tensor) > 1) refuse(name(arg) + " are given twice");
    validate_operand(arg, quantization.values, tensor->desc.dims);
  }
}

void validate_post_op(std::size_t index, const PostOp& post_op, const Dims& dims, DataType dst) {
  if (const auto* sum = std::get_if<SumPostOp>(&post_op)) {
    const DataType type = known(sum->type.value_or(dst), "a sum's data type");
    if (bytes_of(type) != bytes_of(dst) || !is_ordinary(type)) {
      refuse("a sum can't read dst, of " + std::string(name(dst)) + ", as " + std::string(name(type)));
    }
  } else if (const auto* function = std::get_if<EltwiseFunction>(&post_op)) {
    validate_function(*function);
  } else if (const auto* prelu = std::get_if<PreluPostOp>(&post_op)) {
    validate_operand(of_post_op(index, Arg::weights), prelu->weights, dims);
  } else {
    const auto& binary = std::get<BinaryPostOp>(post_op);
    validate_operand(of_post_op(index, Arg::src1), binary.src1, dims);
    validate_binary(binary.algorithm, of_post_op(index, Arg::condition), binary.condition, dims);
  }
}

}  // namespace

void refuse(const std::string& cause) { throw std::invalid_argument(cause); }

std::string shape_text(const Dims& dims) {
  std::string text;
  for (const std::int64_t dim : dims) text.append(text.empty() ? "" : "x").append(std::to_string(dim));
  return text;
}

bool is_ordinary(DataType type) { return bytes_of(type) <= 4 && type != DataType::u32 && !is_four_bit(type); }

void validate_ordinary(Arg arg, const TensorDesc& tensor) {
  validate(tensor);
  if (is_ordinary(tensor.type)) return;
  refuse(name(arg) + " is " + std::string(name(tensor.type)) +
         ", but must be f32, bf16, f16, s32, s8, u8, f8_e5m2 or f8_e4m3");
}

void validate_broadcast(Arg arg, const Dims& dims, const Dims& full) {
  const bool is_plural = name(arg).ends_with('s');
  const auto refuse_because = [&](const std::string& cause) {
    refuse(name(arg) + " " + shape_text(dims) + (is_plural ? " don't" : " doesn't") + " broadcast to " +
           shape_text(full) + ": " + cause);
  };
  if (dims.size() != full.size()) {
    refuse_because((is_plural ? "their rank is " : "its rank is ") + std::to_string(dims.size()) + ", but must be " +
                   std::to_string(full.size()));
  }
  for (std::size_t dim = 0; dim < full.size(); ++dim) {
    if (dims[dim] == 1 || dims[dim] == full[dim]) continue;
    refuse_because("dimension " + std::to_string(dim) + " is " + std::to_string(dims[dim]) + ", but must be 1" +
                   (full[dim] == 1 ? "" : " or " + std::to_string(full[dim])));
  }
}

void validate_same_dims(const Dims& src, const Dims& dst) {
  if (src != dst) refuse("src is " + shape_text(src) + " and dst is " + shape_text(dst) + ", but they must be alike");
}

void validate_direction(Direction direction) { require_known("the direction", direction, Direction::backward); }

void validate_binary(BinaryAlgorithm algorithm, Arg arg, const std::optional<TensorDesc>& condition, const Dims& full) {
  require_known("the binary algorithm", algorithm, BinaryAlgorithm::select);
  if (condition.has_value() != (algorithm == BinaryAlgorithm::select)) {
    refuse(condition ? "only select takes a " + name(arg) : "select needs a " + name(arg));
  }
  if (condition) validate_operand(arg, *condition, full);
}

void validate_function(const EltwiseFunction& function) {
  using enum EltwiseAlgorithm;
  const EltwiseAlgorithm algorithm = function.algorithm;
  require_known("the eltwise algorithm", algorithm, tanh_dst);
  if (!has_finite_coefficients(function)) refuse("alpha and beta must be finite, but for a clip's");
  if ((algorithm == clip || algorithm == clip_v2 || algorithm == clip_v2_dst) && !(function.alpha <= function.beta)) {
    refuse("a clip's alpha must not be above its beta");
  }
  if (algorithm == soft_relu && function.alpha == 0) refuse("soft_relu's alpha must not be 0");
}

void validate_tensors(std::initializer_list<NamedTensor> tensors, const Attributes& attributes, Direction direction) {
  for (const auto& [arg, desc] : tensors) validate_ordinary(arg, desc);
  validate_direction(direction);
  if (direction == Direction::backward && !attributes.empty())
    refuse("scales, zero points and post-ops are forward only");
  validate_quantizations(attributes.scales, scales_of, tensors);
  validate_quantizations(attributes.zero_points, zero_points_of, tensors);
  if (attributes.post_ops.size() > max_post_ops) {
    refuse("there are " + std::to_string(attributes.post_ops.size()) + " post-ops, but may be at most " +
           std::to_string(max_post_ops));
  }
  for (std::size_t index = 0; const PostOp& post_op : attributes.post_ops) {
    validate_post_op(index++, post_op, std::rbegin(tensors)->desc.dims, std::rbegin(tensors)->desc.type);
  }
}

}  // namespace benchjit::ops
