#include "matmul/sources.hpp"

#include <limits>

#include "engine/plan/axes.hpp"
#include "matmul/dequantizing.hpp"
#include "matmul/thresholds.hpp"
#include "ops/formulas.hpp"

namespace benchjit::matmul {
namespace {

using namespace emit;
using engine::Chunk;
using engine::OperandId;

Dims with_columns(Dims dims, std::int64_t columns) {
  dims.back() = columns;
  return dims;
}

// The factor for Sources::sums. A tile adds those sums to its dots, to take off the weights' excess. If the weights
// have zero points, the tile multiplies by zero point plus excess itself, so only the sign is needed here.
double correction_factor(const Method& method) { return method.applies_zero_points ? -1 : -method.excess; }

// Sums `integers` along the dimensions in which `sums` is 1, and multiplies by `factor`.
Placed sums_of(const Placed& integers, const Dims& sums, double factor, Staging& staging) {
  Placed result = staging.temporary(row_major(sums, DataType::s32));
  staging.sum(integers, result, [=](Group x) { return factor == 1 ? std::move(x) : mul(std::move(x), factor); });
  return result;
}

// Fills in each group's sum and scale, for a source that is already made of integers.
void stage_groups(const MatmulDesc& desc, const Method& method, Sources& sources, Staging& staging) {
  const Dims by_row = with_columns(desc.src.dims, desc.src.dims.back() / method.group);
  sources.given = staging.in_row_major(sources.given);
  const Placed groups = sources.given.as({engine::product(by_row), method.group});
  if (method.corrects_groups())
    sources.sums = Grid(sums_of(groups, {engine::product(by_row), 1}, correction_factor(method), staging).as(by_row));
  if (!method.has_source_scales) return;
  const Placed given = staging.argument(scales_of(Arg::src), *values_for(desc.attributes.scales, Arg::src));
  sources.scales = Grid(staging.copied(staging.spread(given, by_row), row_major(by_row, DataType::f32)));
}

// Quantizes the source to s8. Each block of `dynamic_quant` elements gets one scale. A block may span several of the
// method's groups, and each group gets its own sum.
Placed quantized(const MatmulDesc& desc, const Method& method, Sources& sources, Staging& staging) {
  const Dims& dims = desc.src.dims;
  const Dims elements{engine::product(dims) / desc.dynamic_quant, desc.dynamic_quant / method.group, method.group};
  const Dims groups{elements[0], elements[1], 1};
  const TensorDesc blocks = row_major({elements[0], 1, 1}, DataType::f32);
  const Dims by_row = with_columns(dims, dims.back() / method.group);
  Placed bytes = staging.temporary(row_major(dims, DataType::s8));
  const Placed all_scales = staging.temporary(row_major(by_row, DataType::f32));
  const Placed all_sums = staging.temporary(row_major(by_row, DataType::s32));
  sources.scales = Grid(all_scales);
  sources.sums = Grid(all_sums);

  Errand errand;
  engine::Computation& computation = errand.computation;
  const OperandId x = errand.operand(staging.in_row_major(sources.given).as(elements));
  const OperandId q = errand.operand(bytes.as(elements));
  const OperandId scales = errand.operand(all_scales.as(groups));
  const OperandId sums = errand.operand(all_sums.as(groups));
  const OperandId largest = computation.total(emit::Binary::max_or_nan, blocks);
  const OperandId factor = computation.temporary(row_major(groups, DataType::f32));
  const OperandId total = computation.total(emit::Binary::add, row_major(groups, DataType::f32));
  const auto find_largest = [=](Chunk& chunk) { chunk.accumulate(largest, emit::abs(chunk.load(x))); };
  const auto find_scale = [=](Chunk& chunk) {
    const Group scale = emit::max(double{std::numeric_limits<float>::min()}, emit::div(chunk.load(largest), 127.0));
    chunk.store(scales, scale);
    chunk.store(factor, emit::div(1.0, scale));
  };
  const auto quantize = [=](Chunk& chunk) {
    Group value = chunk.load(x);
    value = emit::round(mul(std::move(value), chunk.load(factor)));
    chunk.accumulate(total, value);
    // NaN needs no care here: its block's scale is NaN, which reaches the result anyway.
    chunk.store(q, std::move(value), Values::in_range);
  };
  const auto negate = [=, weight = correction_factor(method)](Chunk& chunk) {
    chunk.store(sums, mul(chunk.load(total), weight), Values::in_range);
  };
  computation.steps = {{x, DataType::f32, find_largest, ops::four_at_once},
                       {scales, DataType::f32, find_scale},
                       {x, DataType::f32, quantize, ops::four_at_once},
                       {sums, DataType::f32, negate}};
  if (groups == blocks.dims) computation.rows = groups;
  staging.add(errand);
  return bytes;
}

// A large copy of the source would leave the cache before the tiles read it. Copying a block at a time avoids that, and
// takes no more work if one block of dst has all the columns that use it.
bool is_better_by_block(const MatmulDesc& desc, const Method& method, const TensorDesc& rows) {
  // If a block's elements lie in short pieces, its cache lines hold other blocks' too, and would be fetched again.
  const auto has_long_pieces = [&](std::size_t dim) {
    return is_consecutive_along(rows, dim) && rows.dims[dim] >= min_source_piece;
  };
  if (!has_long_pieces(row_dim(rows)) && !has_long_pieces(column_dim(rows))) return false;
  const std::int64_t elements = engine::product(desc.src.dims);
  const bool is_broadcast = elements / columns_of(desc.src) != engine::product(desc.dst.dims) / columns_of(desc.dst);
  return !is_broadcast && columns_of(desc.dst) <= max_columns_for_source_blocks &&
         elements * bytes_of(method.staged_source()) > max_cached_copy_bytes;
}

}  // namespace

Sources stage_sources(const MatmulDesc& desc, const Method& method, Staging& staging) {
  Sources sources{staging.without_blocks(staging.argument(Arg::src, desc.src)), {}};
  if (engine::product(desc.src.dims) == 0) return sources;
  const bool has_zero_points = values_for(desc.attributes.zero_points, Arg::src) != nullptr;
  Placed rows = sources.given;
  if (method.quantizes) {
    rows = quantized(desc, method, sources, staging);
  } else if (method.scales_sums) {
    stage_groups(desc, method, sources, staging);
    rows = sources.given;
  } else if (method.dot == Dot::floats && (has_zero_points || scales_vary_along_depth(desc, Arg::src))) {
    rows = dequantize(desc, Arg::src, rows, staging.room(4 * engine::product(desc.src.dims)), staging);
  }
  const bool lies_along_depth = is_consecutive_along(rows.tensor, column_dim(rows.tensor));
  sources.rows = rows;
  if (lies_along_depth && rows.tensor.type == method.staged_source()) return sources;
  if (is_better_by_block(desc, method, rows.tensor)) {
    sources.feed = lies_along_depth ? SourceFeed::converted_by_block : SourceFeed::transposed_by_block;
    return sources;
  }
  sources.rows = staging.temporary(lies_along_depth ? row_major(desc.src.dims, method.staged_source())
                                                    : in_aligned_rows(desc.src.dims, method.staged_source()));
  Errand errand;
  const OperandId from = errand.operand(rows);
  add_source_step(errand, method, from, errand.operand(sources.rows));
  staging.add(errand);
  return sources;
}

void add_source_step(Errand& errand, const Method& method, OperandId from, OperandId to) {
  if (method.dot == Dot::words) return errand.widen(from, to);
  errand.computation.steps.push_back(engine::copy_step(errand.computation, from, to));
}

Placed stage_row_sums(const Sources& sources, Staging& staging) {
  return sums_of(sources.given, with_columns(sources.given.tensor.dims, 1), 1, staging);
}

}  // namespace benchjit::matmul
