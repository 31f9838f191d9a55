#include "driver/drivers/tensor/operation.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <numeric>
#include <utility>

#include "driver/harness/reference_types.hpp"

namespace benchjit::driver {
namespace {

// As in oneDNN, `any` is the other tensor's layout, unless this one varies along one dimension at most.
TensorDesc masked_desc(const MaskedTensor& written, const Dims& whole, const Layout& any) {
  TensorDesc desc{masked_dims(whole, written.mask), written.type.get(), {}};
  const bool is_vector = std::ranges::count(desc.dims, 1) + 1 >= std::ssize(whole);
  desc.layout =
      strided_or(written.strides, desc.dims, written.tag.layout_or(is_vector ? plain_layout(whole.size()) : any));
  return desc;
}

std::uint32_t mask_within(std::uint32_t mask, const Dims& whole) { return mask & ((1U << whole.size()) - 1); }

}  // namespace

TensorOperation::TensorOperation(const TensorSpec& spec, const Signature& signature)
    : signature_(signature), propagation_(spec.propagation), in_place_(spec.in_place) {
  if (spec.has_dropout) skip_left_out("dropout");
  if (spec.rounds_stochastically) skip_left_out("stochastic rounding");
  parameters_.reserve(8);
}

std::vector<Data> TensorOperation::elementwise_kinds(Data third) const {
  constexpr std::size_t enough_elements = 1024;
  constexpr std::size_t most_passes = 12;
  const TensorDesc& data = parameters_.front().desc;
  const std::size_t elements = size_in_bytes(data) / static_cast<std::size_t>(bytes_of(data.type));
  const std::array cycle{Data::special_values, Data::ordinary, third, Data::special_values};
  std::vector<Data> kinds(
      std::clamp<std::size_t>(enough_elements / std::max<std::size_t>(elements, 1), min_passes, most_passes));
  for (std::size_t pass = 0; pass < kinds.size(); ++pass) kinds[pass] = cycle[pass % cycle.size()];
  return kinds;
}

Allowances TensorOperation::conventions() const {
  const bool is_forward = !is_backward();
  const bool has_f8_result = is_forward && bytes_of(desc_of(Arg::dst).type) == 1 && is_floating(desc_of(Arg::dst).type);
  const bool has_shifted_result = has(zero_points_of(Arg::dst)) && !is_floating(desc_of(Arg::dst).type);
  return {.rounded_mean = finds_a_mean(), .onnx = has_f8_result || has_shifted_result};
}

bool TensorOperation::has(Arg arg) const {
  return std::ranges::find(parameters_, arg, &Parameter::arg) != parameters_.end();
}

bool TensorOperation::has_views() const {
  return std::ranges::any_of(parameters_, [](const Parameter& parameter) { return !parameter.strides.empty(); });
}

std::size_t TensorOperation::place_of(Arg arg) const {
  const auto last = std::ranges::find(parameters_.rbegin(), parameters_.rend(), arg, &Parameter::arg);
  return static_cast<std::size_t>(parameters_.rend() - last) - 1;
}

std::uint64_t TensorOperation::work() const {
  std::uint64_t bytes = 0;
  for (const Parameter& parameter : parameters_) bytes += parameter.stored_bytes();
  return bytes;
}

Parameter& TensorOperation::add_input(Arg arg, TensorDesc desc, Role role) {
  validate(desc);
  Dims strides = std::exchange(desc.layout.strides, {});
  Parameter& parameter = parameters_.emplace_back(Parameter{arg, std::move(desc), role, std::move(strides)});
  if (is_four_bit(parameter.stored_type))
    parameter.desc.type = parameter.stored_type == DataType::s4 ? DataType::s8 : DataType::u8;
  return parameter;
}

void TensorOperation::contract_along(Arg input, std::size_t dim) {
  for (Parameter& parameter : parameters_) {
    if (parameter.arg != input && parameter.arg != scales_of(input) && parameter.arg != zero_points_of(input)) continue;
    parameter.mixed_along = dim;
    parameter.is_contracted = true;
  }
}

void TensorOperation::add_output(Arg arg, TensorDesc desc) { add_input(arg, std::move(desc), Role::output); }

void TensorOperation::add_result(const TensorSpec& spec, Arg result, const TensorDesc& desc, Arg input,
                                 std::initializer_list<Arg> sources, std::size_t channels) {
  if (is_backward() && (spec.scales || spec.zero_points || spec.post_ops)) {
    skip_invalid("scales, zero points and post-ops are forward only");
  }
  add_quantizations(spec, desc, sources);
  if (spec.post_ops) {
    for (const WrittenPostOp& post_op : *spec.post_ops) add_post_op(post_op, desc, channels);
  }
  std::optional<std::size_t> overwritten;
  if (in_place_) {
    overwritten = place_of(input);
    if (desc_of(input).type != desc.type) skip_invalid("in place with two types");
    if (desc_of(input).dims != desc.dims) skip_invalid("in place with a source that is broadcast");
    if (parameters_[*overwritten].stored().layout != desc.layout) skip_invalid("in place with two layouts");
  } else if (has_sum(attributes_)) {
    overwritten = parameters_.size();
    add_input(result, desc);
  }
  add_output(result, desc);
  parameters_.back().overwrites = overwritten;
}

QuantizedShape TensorOperation::quantized_shape(const WrittenQuantization& written, const Dims& whole) const {
  if (!written.groups.empty()) skip_left_out("grouped scales and zero points");
  return {masked_dims(whole, written.values.mask), written.values.type.get(), written.values.mask};
}

void TensorOperation::add_quantizations(const TensorSpec& spec, const TensorDesc& dst,
                                        std::initializer_list<Arg> sources) {
  for (const bool are_scales : {true, false}) {
    const Quantizations& all = are_scales ? spec.scales : spec.zero_points;
    if (!all) continue;
    for (const WrittenQuantization& written : *all) {
      if (written.values.policy == "mx") skip_left_out("mx scales");
      if (written.values.policy == "dynamic_fp") skip_left_out("dynamic scales");
      if (written.tensor != Arg::dst && !contains(sources, written.tensor)) {
        skip_invalid(fmt::format("this operation has no {} to quantize", name(written.tensor)));
      }
      const TensorDesc& tensor = written.tensor == Arg::dst ? dst : desc_of(written.tensor);
      const QuantizedShape shape = quantized_shape(written, tensor.dims);
      const TensorDesc values{shape.dims, shape.type, plain_layout(shape.dims.size())};
      if (is_floating(values.type) != are_scales) skip_invalid("scales are floats, and zero points integers");
      const bool may_be_shifted =
          !is_floating(tensor.type) || (signature_.driver == BENCHJIT_DRIVER_MATMUL && written.tensor == Arg::dst);
      if (!are_scales && !may_be_shifted) skip_invalid("only an integer tensor has zero points");
      (are_scales ? attributes_.scales : attributes_.zero_points).push_back({written.tensor, values});
      const Arg arg = are_scales ? scales_of(written.tensor) : zero_points_of(written.tensor);
      require_finite("scale", written.common.value_or(0));
      Parameter& parameter = add_input(arg, values, Role::weights);
      parameter.constant = written.common;
      parameter.mask = mask_within(shape.mask, shape.dims);
      // As a wider type does, it saturates.
      const double least = shape.type == DataType::s4 ? -8 : 0;
      if (written.common && is_four_bit(shape.type))
        parameter.constant = std::clamp(*written.common, least, least + 15);
    }
  }
}

void TensorOperation::add_post_op(const WrittenPostOp& written, const TensorDesc& dst, std::size_t channels) {
  const auto add_tensor = [&](Arg tensor, const MaskedTensor& masked, const Layout& any) {
    TensorDesc desc = masked_desc(masked, dst.dims, any);
    const Role role = desc.dims == dst.dims ? Role::input : Role::weights;
    Parameter& parameter = add_input(of_post_op(attributes_.post_ops.size(), tensor), std::move(desc), role);
    parameter.mask = mask_within(masked.mask, dst.dims);
    return parameter.stored();
  };
  if (const auto* sum = std::get_if<WrittenSum>(&written)) {
    const auto type = sum->type ? std::optional(sum->type->get()) : std::nullopt;
    if (type && bytes_of(*type) != bytes_of(dst.type)) skip_invalid("a sum's type is of another size than dst's");
    require_finite("scale", sum->scale);
    attributes_.post_ops.emplace_back(SumPostOp{sum->scale, sum->zero_point, type});
  } else if (const auto* function = std::get_if<EltwiseFunction>(&written)) {
    require_valid(*function);
    attributes_.post_ops.emplace_back(*function);
  } else if (const auto* binary = std::get_if<WrittenBinary>(&written)) {
    MaskedTensor src1 = binary->src1;
    if (src1.policy == "per_oc") src1.mask = 1U << channels;
    BinaryPostOp post_op{binary->algorithm, add_tensor(Arg::src1, src1, dst.layout)};
    if (binary->algorithm == BinaryAlgorithm::select) {
      post_op.condition = add_tensor(Arg::condition, binary->condition, dst.layout);
    }
    attributes_.post_ops.emplace_back(std::move(post_op));
  } else if (const auto* prelu = std::get_if<WrittenPrelu>(&written)) {
    MaskedTensor weights = prelu->weights;
    weights.mask = mask_of(weights);
    attributes_.post_ops.emplace_back(PreluPostOp{add_tensor(Arg::weights, weights, dst.layout)});
  } else {
    skip_invalid("only a convolution takes a dw post-op");
  }
}

reference::Operand TensorOperation::operand(Arg arg) const {
  return {place_of(arg), to_reference(desc_of(arg).type), to_reference(desc_of(arg))};
}

std::optional<reference::Operand> TensorOperation::operand_if_any(Arg arg) const {
  return has(arg) ? std::optional(operand(arg)) : std::nullopt;
}

reference::Quantization TensorOperation::quantization(Arg tensor) const {
  return {operand_if_any(scales_of(tensor)), operand_if_any(zero_points_of(tensor))};
}

reference::Chain TensorOperation::chain(std::optional<reference::ChainStep> first) const {
  reference::Chain chain{quantization(Arg::src), {}, quantization(Arg::dst)};
  if (first) chain.steps.push_back(std::move(*first));
  for (std::size_t index = 0; index < attributes_.post_ops.size(); ++index) {
    const PostOp& post_op = attributes_.post_ops[index];
    if (const auto* sum = std::get_if<SumPostOp>(&post_op)) {
      reference::Operand previous = operand(Arg::dst);
      previous.index = *parameters_[previous.index].overwrites;
      if (sum->type) previous.type = to_reference(*sum->type);
      reference::BinaryStep step{reference::BinaryKind::add, previous};
      if (sum->scale != 1) step.quantization.scales.emplace(previous).constant = sum->scale;
      if (sum->zero_point != 0) step.quantization.zero_points.emplace(previous).constant = sum->zero_point;
      chain.steps.emplace_back(step);
    } else if (const auto* function = std::get_if<EltwiseFunction>(&post_op)) {
      chain.steps.emplace_back(value_curve(to_reference(*function)));
    } else if (const auto* binary = std::get_if<BinaryPostOp>(&post_op)) {
      chain.steps.emplace_back(reference::BinaryStep{.kind = to_reference(binary->algorithm),
                                                     .operand = operand(of_post_op(index, Arg::src1)),
                                                     .condition = operand_if_any(of_post_op(index, Arg::condition))});
    } else {
      chain.steps.emplace_back(
          reference::BinaryStep{reference::BinaryKind::prelu, operand(of_post_op(index, Arg::weights))});
    }
  }
  return chain;
}

reference::Function to_reference(const EltwiseFunction& function) {
  using enum reference::FunctionKind;
  static_assert(static_cast<int>(EltwiseAlgorithm::tanh) == static_cast<int>(tanh));
  constexpr std::array from_results{clip_v2, elu, exp, logistic, relu, sqrt, tanh};
  const bool from_result = reads_dst_backward(function.algorithm);
  const auto number = static_cast<std::size_t>(function.algorithm);
  const auto kind = from_result ? from_results[number - static_cast<std::size_t>(EltwiseAlgorithm::clip_v2_dst)]
                                : static_cast<reference::FunctionKind>(number);
  return {kind, function.alpha, function.beta, from_result};
}

reference::BinaryKind to_reference(BinaryAlgorithm algorithm) {
  static_assert(static_cast<int>(BinaryAlgorithm::select) == static_cast<int>(reference::BinaryKind::select));
  return static_cast<reference::BinaryKind>(algorithm);
}

void require_valid(const EltwiseFunction& function) {
  using enum EltwiseAlgorithm;
  const EltwiseAlgorithm algorithm = function.algorithm;
  if ((algorithm == clip || algorithm == clip_v2 || algorithm == clip_v2_dst) && function.beta < function.alpha) {
    skip_invalid("clip with beta below alpha");
  }
  if ((algorithm == elu_dst || algorithm == relu_dst) && function.alpha < 0) {
    skip_invalid("elu_dst or relu_dst with a negative alpha");
  }
  if (algorithm == soft_relu && function.alpha == 0) skip_invalid("soft_relu divides by alpha, which is 0");
  if (!has_finite_coefficients(function)) skip_left_out("an infinite alpha or beta outside clip");
}

std::int64_t product_of(std::span<const std::int64_t> dims) {
  return std::accumulate(dims.begin(), dims.end(), std::int64_t{1}, std::multiplies<>());
}

Dims masked_dims(Dims dims, std::uint32_t mask) {
  for (std::size_t dim = 0; dim < dims.size(); ++dim) {
    if ((mask >> dim & 1) == 0) dims[dim] = 1;
  }
  return dims;
}

bool is_broadcast_to(const Dims& dims, const Dims& whole) {
  return std::ranges::equal(dims, whole, [](std::int64_t own, std::int64_t full) { return own == 1 || own == full; });
}

bool has_sum(const Attributes& attributes) {
  return std::ranges::any_of(attributes.post_ops,
                             [](const PostOp& post_op) { return std::holds_alternative<SumPostOp>(post_op); });
}

}  // namespace benchjit::driver
