#include "matmul/matrices.hpp"

#include <algorithm>

#include "engine/core/thresholds.hpp"
#include "engine/plan/axes.hpp"
#include "matmul/method.hpp"
#include "matmul/thresholds.hpp"
#include "rounding.hpp"

namespace benchjit::matmul {
namespace {

// Merges batch dimension `dim` into the tensor's rows. `count` and `rows` are dst's sizes in those two. Returns false
// if the tensor's shape or strides don't allow it.
bool join_to_rows(TensorDesc& tensor, std::size_t dim, std::int64_t count, std::int64_t rows) {
  if (tensor.dims[dim] == 1 && rows_of(tensor) == 1) return true;
  if (tensor.dims[dim] != count || rows_of(tensor) != rows || !tensor.layout.blocks.empty()) return false;
  Dims strides = strides_of(tensor);
  std::int64_t& row_stride = strides[row_dim(tensor)];
  if (rows == 1) row_stride = strides[dim];
  if (strides[dim] != row_stride * rows) return false;
  tensor.dims[dim] = 1;
  tensor.dims[row_dim(tensor)] *= count;
  tensor.layout = strided_layout(tensor.dims, strides);
  return true;
}

// Whether K fits one vector and N fills little of one, so that most lanes would be idle unless they ran along M.
bool leaves_lanes_empty(const MatmulDesc& desc, int vector_bytes) {
  const std::int64_t row_bytes = columns_of(desc.src) * bytes_of(desc.src.type);
  const std::int64_t columns = columns_of(desc.dst);
  // Several columns of dst have to be transposed back, which must be little work beside the rest.
  const bool has_few_columns = columns == 1 || (4 * columns <= row_bytes && 4 * columns < vector_bytes / 4);
  // Packed weights must serve any M. If there is only one matrix of them, a small M is quick either way.
  const bool has_many_rows = desc.packing == Packing::ahead
                                 ? engine::product(desc.weights.dims) == rows_of(desc.weights) * columns
                                 : rows_of(desc.dst) >= min_rows_as_lanes;
  return row_bytes != 0 && columns != 0 && row_bytes <= vector_bytes && has_few_columns && has_many_rows;
}

// For a source that is contiguous along M. Swapping the inputs saves transposing it, but dst may have to be transposed
// in its place. That pays if dst is the smaller of the two, or has very few columns.
std::int64_t most_columns_to_swap(const MatmulDesc& desc, bool keeps_arithmetic) {
  // The tiles are fastest with integers and groups on the weights' side.
  if (!keeps_arithmetic) return max_rows_along_depth;
  const std::int64_t depth = columns_of(desc.src);
  const bool transposes_dst = !is_consecutive_along(desc.dst, row_dim(desc.dst));
  const std::int64_t few =
      transposes_dst ? std::clamp(depth - 1, max_columns_to_transpose_dst, max_rows_along_depth) : max_rows_along_depth;
  return std::max(few, depth / 2);
}

// For a source that is contiguous along K. One call of a tile runs down many short rows of the source, but across only
// a few columns of the weights. So if the weights lie along K too, the long side of dst is best as the source's. Bytes
// without VNNI are the other way round, since the source is first copied as words.
bool is_faster_swapped_along_depth(const MatmulDesc& desc, const IsaInfo& isa) {
  if (!is_consecutive_along(desc.src, column_dim(desc.src)) || desc.dynamic_quant != 0) return false;
  const std::int64_t rows = rows_of(desc.dst);
  const std::int64_t columns = columns_of(desc.dst);
  const std::int64_t depth = columns_of(desc.src);
  if (!is_floating(desc.src.type) && !isa.vnni)
    return columns <= max_columns_to_swap_words && rows >= 4 * columns && depth >= min_depth_to_swap_words * columns;
  if (desc.packing == Packing::ahead || !is_consecutive_along(desc.weights, row_dim(desc.weights))) return false;
  // Converting 8-bit floats takes most of the time either way.
  if (is_f8(desc.src.type) || is_f8(desc.weights.type)) return false;
  return rows <= max_rows_to_swap && columns >= min_columns_to_swap && depth <= max_depth_to_swap &&
         depth * bytes_of(desc.weights.type) >= isa.vector_bytes && desc.attributes.zero_points.empty();
}

// Whether the packed weights are the same with and without swapping the inputs, so that this may depend on M.
bool packs_plain_columns(const MatmulDesc& desc, Isa isa) {
  const Method method = choose_method(desc, isa);
  return method.lanes == Lanes::depth && method.weights == desc.weights.type && !method.dequantizes_weights;
}

}  // namespace

TensorDesc row_major(Dims dims, DataType type) {
  Layout layout = plain_layout(dims.size());
  return {std::move(dims), type, std::move(layout)};
}

TensorDesc column_major(Dims dims, DataType type) {
  TensorDesc tensor = row_major(std::move(dims), type);
  std::iter_swap(tensor.layout.order.end() - 2, tensor.layout.order.end() - 1);
  return tensor;
}

TensorDesc in_aligned_columns(Dims dims, DataType type) {
  TensorDesc tensor = column_major(std::move(dims), type);
  const std::int64_t depth = rows_of(tensor);
  if (depth * bytes_of(type) < min_aligned_column_bytes || engine::product(tensor.dims) == 0) return tensor;
  std::int64_t pitch = next_multiple(depth * bytes_of(type), engine::cache_line);
  if (engine::sets_reached(pitch) == 1) pitch += engine::cache_line;
  TensorDesc padded = tensor;
  padded.dims[row_dim(tensor)] = pitch / bytes_of(type);
  tensor.layout = strided_layout(tensor.dims, strides_of(padded));
  return tensor;
}

TensorDesc in_aligned_rows(Dims dims, DataType type) {
  std::iter_swap(dims.end() - 2, dims.end() - 1);
  return transposed(in_aligned_columns(std::move(dims), type));
}

bool is_row_major(const TensorDesc& tensor) {
  return tensor.layout.blocks.empty() && strides_of(tensor) == strides_of(row_major(tensor.dims, tensor.type));
}

Dims strides_of(const TensorDesc& tensor) {
  const Layout& layout = tensor.layout;
  Dims strides = layout.strides;
  if (strides.empty()) {
    const Dims padded = padded_dims(tensor);
    Dims blocks(padded.size(), 1);
    for (const Block& block : layout.blocks) blocks[block.dim] *= block.size;
    strides.resize(padded.size());
    std::int64_t span = engine::product(blocks);
    std::for_each(layout.order.rbegin(), layout.order.rend(), [&](std::size_t dim) {
      strides[dim] = span / blocks[dim];
      span *= padded[dim] / blocks[dim];
    });
  }
  for (std::size_t dim = 0; dim < strides.size(); ++dim) {
    if (tensor.dims[dim] == 1) strides[dim] = 0;
  }
  return strides;
}

bool is_consecutive_along(const TensorDesc& tensor, std::size_t dim) {
  return tensor.layout.blocks.empty() && (tensor.dims[dim] == 1 || strides_of(tensor)[dim] == 1);
}

void for_each_tensor(Attributes& attributes, const std::function<void(Arg, TensorDesc&)>& visit) {
  for (Quantization& each : attributes.scales) visit(scales_of(each.tensor), each.values);
  for (Quantization& each : attributes.zero_points) visit(zero_points_of(each.tensor), each.values);
  for (std::size_t index = 0; PostOp & post_op : attributes.post_ops) {
    if (auto* prelu = std::get_if<PreluPostOp>(&post_op)) visit(of_post_op(index, Arg::weights), prelu->weights);
    if (auto* binary = std::get_if<BinaryPostOp>(&post_op)) {
      visit(of_post_op(index, Arg::src1), binary->src1);
      if (binary->condition) visit(of_post_op(index, Arg::condition), *binary->condition);
    }
    ++index;
  }
}

bool is_better_transposed(const MatmulDesc& desc, Isa isa) {
  if (is_four_bit(desc.weights.type)) return false;
  const bool keeps_arithmetic = is_floating(desc.src.type) == is_floating(desc.weights.type) &&
                                group_along_depth(desc, Arg::weights) == 0 && group_along_depth(desc, Arg::src) == 0;
  if (keeps_arithmetic && leaves_lanes_empty(desc, info(isa).vector_bytes)) return true;
  if (keeps_arithmetic && is_faster_swapped_along_depth(desc, info(isa)))
    return desc.packing != Packing::ahead || packs_plain_columns(desc, isa);
  const bool lies_along_rows =
      is_consecutive_along(desc.src, row_dim(desc.src)) && !is_consecutive_along(desc.src, column_dim(desc.src));
  if (desc.dynamic_quant != 0 || !lies_along_rows) return false;
  if (columns_of(desc.dst) > std::min(most_columns_to_swap(desc, keeps_arithmetic), rows_of(desc.dst))) return false;
  const bool fills_lanes = 4 * rows_of(desc.dst) >= info(isa).vector_bytes;
  return desc.packing != Packing::ahead || (fills_lanes && packs_plain_columns(desc, isa));
}

Arg with_roles_swapped(Arg arg) {
  for (const auto& [one, other] : {std::pair{Arg::src, Arg::weights}, {Arg::weights, Arg::src}}) {
    if (arg == one) return other;
    if (arg == scales_of(one)) return scales_of(other);
    if (arg == zero_points_of(one)) return zero_points_of(other);
  }
  return arg;
}

TensorDesc transposed(TensorDesc tensor) {
  const std::size_t first = row_dim(tensor);
  const auto other = [&](std::size_t dim) { return dim < first ? dim : 2 * first + 1 - dim; };
  Layout& layout = tensor.layout;
  std::swap(tensor.dims[first], tensor.dims.back());
  if (!layout.strides.empty()) std::swap(layout.strides[first], layout.strides.back());
  std::ranges::transform(layout.order, layout.order.begin(), other);
  for (Block& block : layout.blocks) block.dim = other(block.dim);
  return tensor;
}

MatmulDesc transposed(MatmulDesc desc) {
  const auto transpose = [](Arg /*arg*/, TensorDesc& tensor) { tensor = transposed(std::move(tensor)); };
  std::swap(desc.src, desc.weights);
  for (TensorDesc* tensor : {&desc.src, &desc.weights, &desc.dst}) transpose({}, *tensor);
  if (desc.bias) transpose({}, *desc.bias);
  for_each_tensor(desc.attributes, transpose);
  for (std::vector<Quantization>* all : {&desc.attributes.scales, &desc.attributes.zero_points}) {
    for (Quantization& each : *all) each.tensor = with_roles_swapped(each.tensor);
  }
  return desc;
}

MatmulDesc with_batches_as_rows(MatmulDesc desc) {
  for (std::size_t dim = row_dim(desc.dst);
       dim-- > 0 && engine::product(desc.src.dims) != 0 && engine::product(desc.dst.dims) != 0;) {
    if (desc.dst.dims[dim] == 1 || desc.weights.dims[dim] != 1) continue;
    MatmulDesc joined = desc;
    bool can_join = true;
    const auto join = [&](Arg arg, TensorDesc& tensor) {
      if (arg == scales_of(Arg::weights) || arg == zero_points_of(Arg::weights)) return;
      can_join &= join_to_rows(tensor, dim, desc.dst.dims[dim], rows_of(desc.dst));
    };
    join(Arg::src, joined.src);
    join(Arg::dst, joined.dst);
    if (joined.bias) join(Arg::bias, *joined.bias);
    for_each_tensor(joined.attributes, join);
    if (can_join) desc = std::move(joined);
  }
  return desc;
}

}  // namespace benchjit::matmul
