// How a product is computed: in which arithmetic, and in what form the tiles (tile.hpp) read the two inputs. A dot is
// one emit::add_dot, and depth is the position along K.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "benchjit/emit/dot.hpp"
#include "benchjit/matmul.hpp"

namespace benchjit::matmul {

// There is no DataType for 16-bit integers, so tensors of them are labelled with this one of the same size.
inline constexpr DataType word_type = DataType::bf16;

enum class Lanes : std::uint8_t {
  columns,  // Each lane is a column of dst, and the source is broadcast.
  depth,    // The lanes run along K in both inputs, and are added up at the end.
};

// How the tiles get the weights. A panel is a packed strip of them, one vector wide and K long, in which each lane
// holds the factors of one dot.
enum class Feed : std::uint8_t {
  as_given,  // Read where they lie, if the lanes' elements are neighbours there. If not, from a whole copy.
  panels,
  panels_by_block,  // Packed in each call, a block at a time, so that the panels never leave the cache.
};

// Whether the tiles read the source from a whole tensor, or from a copy of one block that is made just before.
enum class SourceFeed : std::uint8_t { whole, converted_by_block, transposed_by_block };

// If the weights are packed ahead, their form doesn't depend on M, so one packed copy serves any M.
struct Method {
  emit::Dot dot = emit::Dot::floats;
  Lanes lanes = Lanes::columns;
  Feed feed = Feed::as_given;
  int vector_lanes = 0;

  // The weights' type as the tiles load them. u4 has eight to a lane, with the first four in the low halves of its
  // bytes.
  DataType weights = DataType::f32;
  // A dot of bytes needs one signed factor and one unsigned. If the inputs are alike, the tiles flip the top bit of
  // each element of this one.
  std::optional<Arg> flipped = std::nullopt;
  // What flipping, or storing s4 as u4, has added to each weight and each element of the source. It is taken off later.
  int excess = 0;
  int source_excess = 0;
  // Whether the weights are turned into f32 before the tiles, which then know nothing of scales and zero points.
  bool dequantizes_weights = false;

  // Whether the tiles load and dequantize two rows of the weights as they would for Dot::floats, and round them to
  // pairs of bf16.
  bool rounds_weights = false;

  DataType source = DataType::f32;  // The source's type as the tiles read it, before any widening to words.
  bool quantizes = false;
  // Whether each group along K is summed as integers, and then scaled and added to a float.
  bool scales_sums = false;
  bool has_source_scales = false;  // Whether the source has a scale for each such group.

  // How many elements along K share their scales and the weights' zero point. 0 if all of K does.
  std::int64_t group = 0;
  // Whether the tiles apply the weights' scales and zero points. If not, Finishing does so when the sums are complete.
  bool applies_scales = false;
  bool applies_zero_points = false;

  bool has_nibbles() const { return weights == DataType::u4; }
  // Whether each lane of the weights, as the tiles load them, has just one column's weight at one depth.
  bool loads_single_rows() const { return dot == emit::Dot::floats || rounds_weights; }
  bool interleaves() const { return lanes == Lanes::columns && feed == Feed::as_given && !loads_single_rows(); }
  bool converts() const {
    if (dot == emit::Dot::words || rounds_weights) return true;
    return dot == emit::Dot::floats && (weights != DataType::f32 || applies_scales || applies_zero_points);
  }
  bool is_exact() const { return sum_type(dot) == DataType::s32 && !scales_sums; }
  // Whether each group's integer sum needs the sum of its sources, to take off what the weights have too much.
  bool corrects_groups() const { return scales_sums && (excess != 0 || applies_zero_points); }
  DataType staged_source() const { return dot == emit::Dot::words ? word_type : source; }
  DataType sums() const { return is_exact() ? DataType::s32 : DataType::f32; }

  // How many elements of K one load of weights covers.
  int step_depth() const {
    const int in_lane = has_nibbles() ? 8 : factors_in_lane(dot);
    return lanes == Lanes::depth ? in_lane * vector_lanes : in_lane;
  }

  // How many elements of K a sum takes in its register, before it is added to the sum in memory.
  std::int64_t chain_depth() const;

  std::int64_t weight_bytes(std::int64_t count) const { return has_nibbles() ? count / 2 : count * bytes_of(weights); }

  // The name that `impl` shows.
  std::string name() const;
};

Method choose_method(const MatmulDesc& desc, Isa isa);

// How many elements along K share both a scale and a zero point, in Arg::src or Arg::weights. 0 if all do.
std::int64_t group_along_depth(const MatmulDesc& desc, Arg input);

// If so, the input's scales are applied before the sums are complete. If not, Finishing applies them.
bool scales_vary_along_depth(const MatmulDesc& desc, Arg input);

}  // namespace benchjit::matmul
