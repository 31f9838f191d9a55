#include "matmul/weights.hpp"

#include <algorithm>

#include "engine/core/chunk.hpp"
#include "engine/plan/axes.hpp"
#include "matmul/dequantizing.hpp"
#include "matmul/thresholds.hpp"

namespace benchjit::matmul {
namespace {

using namespace emit;

TensorDesc in_panels(Dims dims, DataType type, const Method& method) {
  TensorDesc tensor = column_major(std::move(dims), type);
  tensor.layout.blocks = {{column_dim(tensor), method.vector_lanes}};
  return tensor;
}

Placed as_cells_of_nibbles(const Placed& weights) {
  Dims dims = weights.tensor.dims;
  Dims strides = strides_of(weights.tensor);
  for (std::int64_t& stride : strides) stride /= 8;
  dims[row_dim(weights.tensor)] /= 8;
  strides[row_dim(weights.tensor)] = 1;
  return {{dims, DataType::s32, strided_layout(dims, strides)}, weights.place};
}

// Exchanges the bits in `mask` with those `distance` above them.
void swap_bits(const Vec& bits, int distance, std::uint32_t mask) {
  const Vec differing = shift_right(bits, distance);
  bit_xor(differing, differing, bits);
  bit_and(differing, differing, splat_bits(bits, mask));
  bit_xor(bits, bits, differing);
  shift_left(differing, differing, distance);
  bit_xor(bits, bits, differing);
}

// Whether tiles with lanes along K read the weights where they lie.
bool is_read_in_place(const MatmulDesc& desc, const TensorDesc& weights, const Method& method) {
  if (desc.packing == Packing::ahead || weights.type != method.weights) return false;
  const bool splits_lines = strides_of(weights).back() * bytes_of(weights.type) % engine::cache_line != 0 &&
                            rows_of(weights) * bytes_of(weights.type) >= min_aligned_column_bytes;
  return is_consecutive_along(weights, row_dim(weights)) &&
         !(splits_lines && rows_of(desc.dst) >= min_rows_to_align_weights);
}

}  // namespace

TensorDesc panels_for(const Dims& cells, const Method& method) {
  if (method.has_nibbles()) return in_panels(cells, DataType::s32, method);
  TensorDesc panels = in_panels(cells, method.weights, method);
  if (!method.loads_single_rows()) panels.layout.blocks.push_back({row_dim(panels), factors_in_lane(method.dot)});
  return panels;
}

void add_packing_step(Errand& errand, const Method& method, engine::OperandId from, engine::OperandId to) {
  if (!method.has_nibbles()) return errand.computation.steps.push_back(engine::copy_step(errand.computation, from, to));
  // Reorders a lane's nibbles from 0 1 2 3 4 5 6 7 to 0 4 1 5 2 6 3 7. The bytes' low halves then hold four consecutive
  // weights, and so do the high halves.
  const auto formula = [=, is_signed = method.excess != 0](engine::Chunk& chunk) {
    std::vector<Vec> cells = chunk.load_bits(from);
    for (const Vec& each : cells) {
      swap_bits(each.as(DataType::u32), 8, 0x0000ff00);
      swap_bits(each.as(DataType::u32), 4, 0x00f000f0);
      if (is_signed) bit_xor(each, each, splat_bits(each, 0x88888888));
    }
    chunk.store_bits(to, std::move(cells));
  };
  errand.computation.steps.push_back({to, DataType::s32, formula});
}

Weights stage_weights(const MatmulDesc& desc, const Method& method, Staging& staging,
                      const std::function<Place(std::int64_t bytes)>& keep) {
  const auto kept = [&](const TensorDesc& tensor) {
    return Placed{tensor, keep(static_cast<std::int64_t>(size_in_bytes(tensor)))};
  };
  const Placed given = staging.argument(Arg::weights, desc.weights);
  if (method.dequantizes_weights)
    return {dequantize(desc, Arg::weights, given, keep(4 * engine::product(desc.weights.dims)), staging)};
  Weights weights{method.has_nibbles() ? as_cells_of_nibbles(given) : staging.without_blocks(given),
                  method.has_nibbles() ? 8 : 1};
  const TensorDesc& cells = weights.cells.tensor;
  const Attributes& attributes = desc.attributes;
  if (method.feed == Feed::panels && method.is_exact() && values_for(attributes.zero_points, Arg::src) != nullptr) {
    Dims dims = cells.dims;
    dims[row_dim(cells)] = 1;
    weights.column_sums = kept(row_major(dims, DataType::s32));
    staging.sum(method.has_nibbles() ? staging.without_blocks(given) : weights.cells, *weights.column_sums,
                [excess = static_cast<double>(method.excess)](Group w) { return add(std::move(w), excess); });
  }
  if (method.feed == Feed::panels || (method.lanes == Lanes::depth && !is_read_in_place(desc, cells, method))) {
    const Placed packed = kept(method.feed == Feed::panels ? panels_for(cells.dims, method)
                                                           : in_aligned_columns(cells.dims, method.weights));
    Errand errand;
    const engine::OperandId from = errand.operand(weights.cells);
    add_packing_step(errand, method, from, errand.operand(packed));
    staging.add(errand);
    weights.cells = packed;
  }

  const auto pack_values = [&](Arg arg, const TensorDesc& values) -> PackedValues {
    Dims dims = values.dims;
    if (rows_of(values) != 1) dims[row_dim(values)] = method.group == 0 ? 0 : rows_of(desc.weights) / method.group;
    // A value that all columns share is broadcast as it is packed.
    if (columns_of(values) != 1) dims.back() = columns_of(desc.weights);
    const Placed from = staging.spread(staging.argument(arg, values), dims);
    dims.back() = columns_of(desc.weights);
    const Placed packed = kept(in_panels(dims, from.tensor.type, method));
    staging.copy(from, packed);
    const Grid grid(packed);
    return {grid, {packed.tensor.type, grid.column_stride() * method.vector_lanes, grid.row_stride()}};
  };
  if (method.applies_scales)
    weights.scales = pack_values(scales_of(Arg::weights), *values_for(attributes.scales, Arg::weights));
  if (method.applies_zero_points) {
    weights.zero_points = pack_values(zero_points_of(Arg::weights), *values_for(attributes.zero_points, Arg::weights));
  }
  return weights;
}

}  // namespace benchjit::matmul
