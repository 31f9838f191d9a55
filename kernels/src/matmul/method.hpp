// How a product is computed: in which arithmetic, and in what form the tiles find the two inputs.
#pragma once

#include <cstdint>
#include <string>

#include "benchjit/emit/dot.hpp"
#include "benchjit/matmul.hpp"

namespace benchjit::matmul {

enum class Lanes : std::uint8_t {
  columns,  // Each lane is a column of dst, and the source is broadcast.
  depth,    // The lanes run along K in both inputs, and are added up at the end.
};

// Panels are a vector wide, and run along K. In each lane they have the factors of one dot.
enum class Feed : std::uint8_t {
  as_given,  // The weights have neighbours in memory where the lanes need them, or are copied whole until they do.
  panels,
  panels_by_block,  // Packed in each call, a block at a time, so that they never leave the cache.
};

// With weights that are packed ahead, none of this depends on M.
struct Method {
  emit::Dot dot = emit::Dot::floats;
  Lanes lanes = Lanes::columns;
  Feed feed = Feed::as_given;
  int vector_lanes = 0;

  // As the tiles load them. u4 has eight to a lane: the first four in the low halves of its bytes.
  DataType weights = DataType::f32;
  // A dot of bytes has one signed factor and one unsigned, so the weights' top bits may have to be flipped.
  bool flips = false;
  int excess = 0;  // Of the weights that are multiplied, over those that were given.

  DataType source = DataType::f32;  // Before any widening to words.
  bool quantizes = false;
  // Each group of integers is summed by itself, scaled, and added to a float.
  bool scales_sums = false;
  bool has_source_scales = false;  // For that.

  // So many weights along K have one scale and one zero point, and sources one scale. 0 if all have.
  std::int64_t group = 0;
  // The tiles apply the weights' own. Otherwise that is left until the sums are complete.
  bool applies_scales = false;
  bool applies_zero_points = false;

  bool has_nibbles() const { return weights == DataType::u4; }
  bool interleaves() const { return lanes == Lanes::columns && feed == Feed::as_given && dot != emit::Dot::floats; }
  bool converts() const {
    if (dot == emit::Dot::words) return true;
    return dot == emit::Dot::floats && (weights != DataType::f32 || applies_scales || applies_zero_points);
  }
  bool is_exact() const { return sum_type(dot) == DataType::s32 && !scales_sums; }
  DataType sums() const { return is_exact() ? DataType::s32 : DataType::f32; }

  // How far one load of weights reaches along K.
  int step_depth() const {
    const int in_lane = has_nibbles() ? 8 : factors_in_lane(dot);
    return lanes == Lanes::depth ? in_lane * vector_lanes : in_lane;
  }

  // How far a sum stays in its register before it is added to the one in memory.
  std::int64_t chain_depth() const;

  std::int64_t weight_bytes(std::int64_t count) const { return has_nibbles() ? count / 2 : count * bytes_of(weights); }

  // For `impl`.
  std::string name() const;
};

Method choose_method(const MatmulDesc& desc, Isa isa);

// How many elements along dimension `dim` share both a scale and a zero point. 0 if all do.
std::int64_t group_along(const Attributes& attributes, Arg tensor, const TensorDesc& desc, std::size_t dim);

}  // namespace benchjit::matmul
