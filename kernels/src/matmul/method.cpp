#include "matmul/method.hpp"

#include <algorithm>
#include <array>
#include <numeric>

#include "engine/plan/axes.hpp"
#include "matmul/matrices.hpp"
#include "matmul/thresholds.hpp"

namespace benchjit::matmul {
namespace {

using emit::Dot;

// How many elements along K share one of `all`'s values for this input. 0 if all do.
std::int64_t group_of(const std::vector<Quantization>& all, const MatmulDesc& desc, Arg input) {
  const TensorDesc* values = values_for(all, input);
  if (values == nullptr) return 0;
  const std::int64_t count = input == Arg::src ? columns_of(*values) : rows_of(*values);
  return count <= 1 ? 0 : columns_of(desc.src) / count;
}

// A very long group is cut into shorter ones with the same scale, to limit the additions to one register.
std::int64_t cut_if_long(std::int64_t group) { return group > max_additions ? std::gcd(group, 256) : group; }

// Whether 4-bit weights can be loaded as they are, eight along K to a lane. If not, they are widened to bytes first.
bool has_whole_lanes_of_nibbles(const TensorDesc& weights, std::int64_t group) {
  if (!is_four_bit(weights.type) || !is_consecutive_along(weights, row_dim(weights))) return false;
  Dims sizes = strides_of(weights);
  sizes[row_dim(weights)] = rows_of(weights);
  return group % 8 == 0 && std::ranges::all_of(sizes, [](std::int64_t size) { return size % 8 == 0; });
}

class MethodChooser {
 public:
  MethodChooser(const MatmulDesc& desc, Isa isa) : desc_(desc), isa_(info(isa)) {}

  Method choose() && {
    const TensorDesc& weights = desc_.weights;
    const std::int64_t group = cut_if_long(group_along_depth(desc_, Arg::weights));
    const std::int64_t source_group = group_along_depth(desc_, Arg::src);
    const bool is_source_integer = !is_floating(desc_.src.type);
    const bool is_unshifted = !has_zero_points(Arg::src);
    const bool may_quantize =
        !is_source_integer && source_group == 0 && desc_.dynamic_quant != 0 && pays_to_narrow_source();
    const std::int64_t common_group = cut_if_long(std::gcd(group, may_quantize ? desc_.dynamic_quant : source_group));
    if (is_source_integer && !is_floating(weights.type) && group == 0 && source_group == 0) {
      choose_integers(desc_.src.type, 0);
    } else if ((is_source_integer || may_quantize) && !is_floating(weights.type) && is_unshifted &&
               common_group % 4 == 0) {
      method_.quantizes = may_quantize;
      method_.scales_sums = true;
      method_.has_source_scales = may_quantize || source_group != 0;
      choose_integers(may_quantize ? DataType::s8 : desc_.src.type, common_group);
    } else if (is_unshifted && source_group == 0 && group == 0 && !has_zero_points(Arg::weights) && suits_bf16()) {
      method_.dot = Dot::bf16s;
      method_.source = method_.weights = DataType::bf16;
    } else {
      choose_weights(group, true);
    }
    method_.applies_scales = scales_vary_along_depth(desc_, Arg::weights);
    method_.applies_zero_points = has_zero_points(Arg::weights) && !method_.is_exact();
    method_.vector_lanes = emit::vector_bytes(isa_.isa, sum_type(method_.dot)) / 4;
    dequantize_few_columns();
    widen_few_columns();
    choose_lanes_and_feed();
    if (suits_converting_source(source_group)) method_.source = desc_.src.type;
    if (suits_rounding_weights(source_group)) {
      method_.rounds_weights = true;
      method_.dot = Dot::bf16s;
      method_.source = DataType::bf16;
    }
    return method_;
  }

 private:
  bool has_zero_points(Arg tensor) const { return values_for(desc_.attributes.zero_points, tensor) != nullptr; }
  bool is_packed_ahead() const { return desc_.packing == Packing::ahead; }
  bool has_few_rows(std::int64_t most) const { return !is_packed_ahead() && rows_of(desc_.dst) <= most; }

  // Rounding or quantizing an element of the source costs about as much as multiplying it by one vector of weights.
  bool pays_to_narrow_source() const { return columns_of(desc_.weights) > isa_.vector_bytes / 4; }
  bool pays_to_round_source() const { return desc_.src.type == DataType::bf16 || pays_to_narrow_source(); }

  bool suits_bf16() const {
    const TensorDesc& weights = desc_.weights;
    if (!isa_.bf16 || !is_floating(desc_.src.type) || !is_floating(weights.type)) return false;
    if (desc_.src.type == DataType::bf16 && weights.type == DataType::bf16) return true;
    return desc_.may_round_to_bf16 && !has_few_rows(max_rows_along_depth) && pays_to_round_source();
  }

  // A dot of bf16 does the work of two of f32, which pays for rounding the dequantized weights if a few rows use them.
  bool suits_rounding_weights(std::int64_t source_group) const {
    if (source_group != 0 || has_zero_points(Arg::src)) return false;
    if (!isa_.bf16 || method_.dot != Dot::floats || method_.lanes != Lanes::columns) return false;
    if (!is_floating(desc_.src.type) || is_floating(desc_.weights.type) || !pays_to_round_source()) return false;
    if (rows_of(desc_.dst) < min_rows_to_round_weights || rows_of(desc_.weights) % 2 != 0 || method_.group % 2 != 0)
      return false;
    // Every integer of up to 8 bits is a bf16.
    const bool loses_nothing =
        desc_.src.type == DataType::bf16 && !method_.applies_scales && !method_.applies_zero_points;
    return desc_.may_round_to_bf16 || loses_nothing;
  }

  // If few tiles read each element of the source, converting it in each costs less than a copy in f32.
  bool suits_converting_source(std::int64_t source_group) const {
    if (method_.dot != Dot::floats || method_.lanes != Lanes::depth) return false;
    if (source_group != 0 || has_zero_points(Arg::src)) return false;
    return columns_of(desc_.weights) <=
           (is_f8(desc_.src.type) ? max_columns_to_convert_f8 : max_columns_to_convert_source);
  }

  void choose_weights(std::int64_t group, bool may_have_nibbles) {
    const DataType given = desc_.weights.type;
    method_.group = group;
    if (may_have_nibbles && has_whole_lanes_of_nibbles(desc_.weights, group)) {
      method_.weights = DataType::u4;
      method_.excess = given == DataType::s4 ? 8 : 0;
    } else {
      method_.weights = given == DataType::s4 ? DataType::s8 : given == DataType::u4 ? DataType::u8 : given;
    }
  }

  // Without VNNI, bytes are widened to words: an exact dot of four bytes takes twice the instructions of two dots of
  // words.
  void choose_integers(DataType source, std::int64_t group, bool may_have_nibbles = true) {
    method_.source = source;
    choose_weights(group, may_have_nibbles && (isa_.vnni || (source == DataType::s8 && method_.scales_sums)));
    method_.dot = isa_.vnni ? Dot::bytes : method_.has_nibbles() ? Dot::small_bytes : Dot::words;
    if (method_.dot == Dot::small_bytes) method_.group = std::gcd(group, 4 * emit::max_small_dots);
    // Weights that were u4 are the same whether they are read as u8 or as s8.
    if (method_.dot != Dot::bytes || method_.weights != source || desc_.weights.type == DataType::u4) return;
    method_.flipped = pays_to_flip_source() ? Arg::src : Arg::weights;
    (method_.flipped == Arg::src ? method_.source_excess : method_.excess) = source == DataType::s8 ? 128 : -128;
  }

  // Undoing a flip takes the sums of the other input along K, as a zero point does. So it is free where there is one.
  bool pays_to_flip_source() const {
    if (!method_.is_exact() || has_zero_points(Arg::weights)) return false;
    const std::int64_t columns = columns_of(desc_.dst);
    return has_zero_points(Arg::src) || (rows_of(desc_.dst) > columns && columns <= max_columns_to_flip_source);
  }

  // How many dots it takes to cover K with lanes along it.
  std::int64_t steps_along_depth() const {
    return rows_of(desc_.weights) / (std::int64_t{method_.vector_lanes} * factors_in_lane(method_.dot));
  }

  // For weights with fewer columns than a vector has lanes.
  bool pays_to_transpose_weights() const {
    const TensorDesc& weights = desc_.weights;
    const std::int64_t columns = columns_of(weights);
    const std::int64_t lanes = method_.vector_lanes;
    if (is_packed_ahead() || is_consecutive_along(weights, row_dim(weights)) || 4 * columns <= lanes) return true;
    if (has_few_rows(max_rows_read_in_place)) return false;
    // Weights that the tiles must shuffle or convert are slow to read in place too.
    if (sum_type(method_.dot) == DataType::s32 || method_.converts()) return true;
    // A vector of floats takes as long to transpose as a dot for every four of its lanes, or twice that if the copy and
    // the inputs don't fit L2. Each row of dst saves a dot for each empty lane.
    const std::int64_t elements = rows_of(weights) * (2 * columns + rows_of(desc_.dst));
    const bool is_large = method_.weight_bytes(elements) > 2 * max_cached_copy_bytes;
    return rows_of(desc_.dst) * (lanes - columns) >= columns * lanes / (is_large ? 2 : 4);
  }

  // Whether lanes along K suit the columns, which would leave lanes empty. Adding up the lanes costs the same for each
  // result whatever K is, so a longer K pays for more results.
  bool has_few_columns() const {
    const std::int64_t columns = columns_of(desc_.weights);
    // In a row of dst, each step saves a dot for each empty lane, and each column has its lanes to add up.
    const std::int64_t steps = steps_along_depth();
    return steps != 0 && pays_to_transpose_weights() &&
           steps * (method_.vector_lanes - columns) >= dots_to_add_lanes * columns;
  }

  // Whether the weights lie along K, and too few rows use them to pay for transposing them.
  bool is_better_untransposed() const {
    // Words are transposed as bytes, two steps at a time.
    const std::int64_t transposed = method_.dot == Dot::words ? steps_along_depth() / 2 : steps_along_depth();
    if (!is_consecutive_along(desc_.weights, row_dim(desc_.weights))) return false;
    const std::int64_t paying_rows = rows_for_each_step * transposed / (isa_.vector_bytes == 64 ? 1 : 2);
    if (transposed >= min_steps_along_depth) return has_few_rows(std::min(max_rows_along_depth, paying_rows));
    // The widest vectors take the most shuffles to transpose, unless a whole column fits in one.
    return isa_.vector_bytes == 64 && method_.weight_bytes(rows_of(desc_.weights)) > isa_.vector_bytes &&
           2 * transposed >= min_steps_along_depth && has_few_rows(max_rows_read_in_place);
  }

  bool tiles_unpack_weights() const {
    return method_.group != 0 || method_.applies_zero_points || method_.has_nibbles();
  }

  // Tiles with lanes along K can't unpack weights. But a few columns of f32 take little more room than a whole panel of
  // quantized ones. If each call has to make that copy, it must be small, or the columns very few.
  void dequantize_few_columns() {
    if (method_.dot != Dot::floats || !tiles_unpack_weights()) return;
    const bool is_costly =
        has_few_rows(max_rows_along_depth) && 4 * engine::product(desc_.weights.dims) > max_dequantized_bytes;
    if ((is_costly ? 8 : 2) * columns_of(desc_.weights) > method_.vector_lanes || !has_few_columns()) return;
    method_ = {.vector_lanes = method_.vector_lanes, .dequantizes_weights = true};
  }

  // Likewise, a few columns of 4-bit weights are widened to bytes, so that the lanes can run along K.
  void widen_few_columns() {
    if (!method_.is_exact() || !method_.has_nibbles() || !has_few_columns()) return;
    method_ = {.vector_lanes = method_.vector_lanes};
    choose_integers(desc_.src.type, 0, false);
  }

  void choose_lanes_and_feed() {
    const TensorDesc& weights = desc_.weights;
    if (!tiles_unpack_weights() && (has_few_columns() || is_better_untransposed())) {
      method_.lanes = Lanes::depth;
      return;
    }
    method_.feed = is_packed_ahead() ? Feed::panels : Feed::panels_by_block;
    if (is_packed_ahead() || method_.has_nibbles()) return;
    const bool needs_rounding = method_.dot == Dot::bf16s && weights.type != DataType::bf16;
    const bool is_within_reach = 4 * strides_of(weights)[row_dim(weights)] <= max_tile_stride;
    if (is_consecutive_along(weights, column_dim(weights)) && is_within_reach && !needs_rounding)
      method_.feed = Feed::as_given;
  }

  const MatmulDesc& desc_;
  const IsaInfo& isa_;
  Method method_;
};

}  // namespace

std::int64_t group_along_depth(const MatmulDesc& desc, Arg input) {
  return std::gcd(group_of(desc.attributes.scales, desc, input), group_of(desc.attributes.zero_points, desc, input));
}

bool scales_vary_along_depth(const MatmulDesc& desc, Arg input) {
  return group_of(desc.attributes.scales, desc, input) != 0;
}

std::int64_t Method::chain_depth() const {
  if (is_exact()) return 2 * max_stream_depth;  // Longer than any block, since integers lose nothing.
  if (scales_sums) return max_additions * group;
  const std::int64_t unit = std::max<std::int64_t>(group, step_depth());
  return std::max<std::int64_t>(max_additions * (lanes == Lanes::depth ? vector_lanes : 1) / unit, 1) * unit;
}

std::string Method::name() const {
  constexpr std::array dots{"f32", "bf16", "words", "bytes", "bytes"};
  constexpr std::array feeds{"direct", "packed", "repack"};
  return std::string("jit:matmul:") + dots[static_cast<std::size_t>(dot)] + (quantizes ? "+quantize:" : ":") +
         (lanes == Lanes::depth ? "along" : feeds[static_cast<std::size_t>(feed)]);
}

Method choose_method(const MatmulDesc& desc, Isa isa) { return MethodChooser(desc, isa).choose(); }

}  // namespace benchjit::matmul
