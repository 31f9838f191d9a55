#include "matmul/finishing.hpp"

#include <algorithm>

#include "engine/plan/axes.hpp"
#include "ops/wrapping.hpp"

namespace benchjit::matmul {
namespace {

using namespace emit;
using engine::Chunk;
using engine::OperandId;

// The keys in `operands_` for the sums of the source's rows and the weights' columns. The inputs themselves aren't
// needed here, so their keys are free.
constexpr Arg row_sums_arg = Arg::src;
constexpr Arg column_sums_arg = Arg::weights;

}  // namespace

TensorDesc block_of(const TensorDesc& tensor, std::int64_t rows, std::int64_t columns) {
  const Dims dims{std::min(rows, rows_of(tensor)), std::min(columns, columns_of(tensor))};
  const Dims strides = strides_of(tensor);
  return {dims, tensor.type, strided_layout(dims, {strides.end() - 2, strides.end()})};
}

Finishing::Finishing(const MatmulDesc& desc, const Method& method, const Sources& sources,
                     const std::optional<Placed>& packed_column_sums, Staging& staging)
    : sums_type_(method.sums()),
      excess_(method.is_exact() ? method.excess : 0),
      source_excess_(method.source_excess),
      depth_(columns_of(desc.src)),
      given_dst_(staging.argument(Arg::dst, desc.dst)),
      attributes_(desc.attributes) {
  const auto is_sum = [](const PostOp& post_op) { return std::holds_alternative<SumPostOp>(post_op); };
  const bool is_written_alone = !desc.dst.layout.blocks.empty() && std::ranges::none_of(attributes_.post_ops, is_sum);
  operands_.emplace(Arg::dst, is_written_alone ? staging.temporary(row_major(desc.dst.dims, desc.dst.type))
                                               : staging.without_blocks(given_dst_));

  // Adds an operand. A value that a group of rows or columns shares is first repeated for each of them.
  const auto add = [&](Arg arg, const TensorDesc& tensor) {
    Dims dims = tensor.dims;
    for (const std::size_t dim : {row_dim(tensor), column_dim(tensor)})
      dims[dim] = dims[dim] == 1 ? 1 : desc.dst.dims[dim];
    operands_.emplace(arg, staging.spread(staging.argument(arg, tensor), dims));
  };
  const auto is_left = [&](Arg arg, const TensorDesc& values) {
    if (engine::product(values.dims) == 0) return false;
    if (arg == scales_of(Arg::src)) return !scales_vary_along_depth(desc, Arg::src);
    if (arg == scales_of(Arg::weights)) return !scales_vary_along_depth(desc, Arg::weights);
    return method.is_exact() || (arg != zero_points_of(Arg::src) && arg != zero_points_of(Arg::weights));
  };
  for_each_tensor(attributes_, [&](Arg arg, const TensorDesc& tensor) {
    if (is_left(arg, tensor)) add(arg, tensor);
  });
  if (desc.bias) add(Arg::bias, *desc.bias);
  if (excess_ != 0 || operands_.contains(zero_points_of(Arg::weights)))
    operands_.emplace(row_sums_arg, stage_row_sums(sources, staging));
  if (packed_column_sums) operands_.emplace(column_sums_arg, *packed_column_sums);
  for (std::vector<Quantization>* all : {&attributes_.scales, &attributes_.zero_points})
    std::erase_if(*all, [](const Quantization& each) { return each.tensor != Arg::dst; });
}

bool Finishing::is_needed() const {
  const TensorDesc& result = dst().tensor;
  return operands_.size() > 1 || source_excess_ != 0 || !attributes_.empty() || result.type != sums_type_ ||
         !is_consecutive_along(result, column_dim(result));
}

bool Finishing::needs_column_sums() const {
  return (source_excess_ != 0 || operands_.contains(zero_points_of(Arg::src))) && !operands_.contains(column_sums_arg);
}

std::optional<OperandId> Finishing::operand(Errand& errand, Arg arg, const Dims& block) const {
  const auto found = operands_.find(arg);
  if (found == operands_.end()) return std::nullopt;
  return errand.computation.argument(errand.bind(Grid(found->second)),
                                     block_of(found->second.tensor, block[0], block[1]));
}

// Takes off the zero points za and zw: sum((a - za) * (w - zw)) = sum(a * w) - zw * sum(a) - za * sum(w - zw). An
// excess counts as part of its input's zero point. This wraps around as the tiles' sums do, so it is right whenever the
// true result fits in s32.
OperandId Finishing::add_corrections(Errand& errand, OperandId sums, Place column_sums) const {
  engine::Computation& computation = errand.computation;
  const Dims block = computation[sums].tensor.dims;
  const auto of_rows = operand(errand, row_sums_arg, block);
  const auto source_zero = operand(errand, zero_points_of(Arg::src), block);
  const auto weights_zero = operand(errand, zero_points_of(Arg::weights), block);
  auto of_columns = operand(errand, column_sums_arg, block);
  if (needs_column_sums())
    of_columns = computation.argument(errand.bind(Grid(column_sums)), row_major({1, block[1]}, DataType::s32));
  if (!of_rows && !of_columns) return sums;
  const OperandId corrected = computation.temporary(row_major(block, DataType::s32));
  const auto formula = [=, excess = excess_, source_excess = source_excess_,
                        depth = static_cast<double>(depth_)](Chunk& chunk) {
    Group value = chunk.load(sums);
    const auto with_excess = [&](std::optional<OperandId> zero_point, double amount) {
      if (!zero_point) return constant(value, amount);
      return amount == 0 ? chunk.load(*zero_point) : add(chunk.load(*zero_point), amount);
    };
    if (of_rows) value = sub(value, mul(with_excess(weights_zero, excess), chunk.load(*of_rows)));
    if (of_columns) {
      Group centred = chunk.load(*of_columns);
      if (of_rows) centred = sub(std::move(centred), mul(with_excess(weights_zero, excess), depth));
      centred = mul(std::move(centred), with_excess(source_zero, source_excess));
      value = sub(std::move(value), std::move(centred));
    }
    // Unlike `store`, this lets an epilogue keep the value in registers.
    chunk.store_bits(corrected, std::move(value).release());
  };
  computation.steps.push_back({corrected, DataType::s32, formula});
  return corrected;
}

FinishingErrand Finishing::errand(const Placed& sums, Place column_sums) const {
  const Dims& block = sums.tensor.dims;
  FinishingErrand errand;
  engine::Computation& computation = errand.computation;
  errand.sums = computation.argument(errand.bind(Grid(sums.place)), sums.tensor);
  const OperandId product = add_corrections(errand, errand.sums, column_sums);
  const auto source_scales = operand(errand, scales_of(Arg::src), block);
  const auto weights_scales = operand(errand, scales_of(Arg::weights), block);
  const auto bias = operand(errand, Arg::bias, block);

  const auto bind_block = [&](Arg arg, TensorDesc& tensor) {
    errand.bindings.push_back({arg, Grid(operands_.at(arg))});
    tensor = block_of(operands_.at(arg).tensor, block[0], block[1]);
  };
  Attributes attributes = attributes_;
  TensorDesc result;
  for_each_tensor(attributes, bind_block);
  bind_block(Arg::dst, result);
  const ops::Output output(computation, result, attributes);
  const bool is_unscaled = !source_scales && !weights_scales && attributes.empty();
  if (is_unscaled && !bias) {
    computation.steps.push_back(engine::copy_step(computation, product, output.operand()));
    return errand;
  }
  // f32 would lose the low bits of an integer result.
  const bool stays_s32 = sums_type_ == DataType::s32 && result.type == DataType::s32;
  const bool in_integers = stays_s32 && is_unscaled && bias && !is_floating(computation[*bias].tensor.type);
  const auto formula = [=](Chunk& chunk) {
    Group value = chunk.load(product);
    if (weights_scales) value = mul(std::move(value), chunk.load(*weights_scales));
    if (source_scales) value = mul(std::move(value), chunk.load(*source_scales));
    if (bias) {
      Group term = in_integers ? ops::within_room(BinaryAlgorithm::add, value, chunk.load(*bias)) : chunk.load(*bias);
      value = add(std::move(value), std::move(term));
    }
    output.store(chunk, std::move(value));
  };
  const DataType computed = in_integers ? DataType::s32 : stays_s32 ? DataType::f64 : DataType::f32;
  computation.steps.push_back({output.operand(), computed, formula, output.interleave()});
  return errand;
}

void Finishing::stage_result(Staging& staging) const {
  if (!given_dst_.tensor.layout.blocks.empty()) staging.copy(dst(), given_dst_);
}

}  // namespace benchjit::matmul
