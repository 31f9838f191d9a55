// The microkernel: a tile of sums that stays in registers while it runs along K.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "benchjit/code.hpp"
#include "matmul/method.hpp"

namespace benchjit::matmul {

// The scales or zero points of the weights, in panels with a vector for each group.
struct GroupValues {
  DataType type = DataType::f32;
  std::int64_t panel_stride = 0;
  std::int64_t group_stride = 0;  // 0 if all groups have the same.
};

// A tile asks for the weights that later ones need, in streams that it follows as it runs along K. The tiles that use
// the same weights share this work: each takes one of `parts` along K, and then the next ones take further streams.
struct Prefetches {
  std::int64_t streams = 0;  // Of one tile.
  std::int64_t stream_stride = 0;
  std::int64_t stride = 64;  // Between two prefetches of a stream.
  std::int64_t parts = 1;
  std::int64_t part_stride = 0;
  std::int64_t rounds = 1;  // Of all parts, after which the streams are all done.
  std::int64_t lead = 0;    // From a tile's own weights to the first stream.
  bool is_near = false;     // They are needed at once, and so go to the first cache.

  std::int64_t start_for(std::int64_t tile) const {
    if (tile == 0) return lead;
    return lead + tile % parts * part_stride + tile / parts % rounds * streams * stream_stride;
  }
};

// The first tile to use some weights may keep them for the others, converted and in order.
enum class Keeping : std::uint8_t { none, writes, reads };

// All strides are in bytes.
struct Tile {
  int rows;
  int columns;
  std::int64_t depth;
  Keeping keeping;

  std::int64_t source_stride;  // Between rows.
  std::int64_t groups_stride;  // Between rows of a quantized source's scales, and of its sums.
  std::int64_t vector_stride;  // Between the weights of neighbouring sums.
  std::int64_t step_stride;    // Between one load of weights and the next along K.
  std::int64_t sums_stride;    // Between rows.
  GroupValues scales;
  GroupValues zero_points;
  Prefetches prefetches;
};

struct TileCall {
  std::int64_t tile;  // Its place among those generated.
  std::int64_t adds;  // Whether the sums go on from an earlier part of K.
  const std::byte* source;
  const std::byte* weights;
  std::byte* sums;
  std::byte* kept;
  const std::byte* upcoming;
  const std::byte* scales;
  const std::byte* zero_points;
  const std::byte* source_scales;
  // Minus the sum of each group's quantized sources. Without zero points, that times the method's excess.
  const std::byte* source_sums;
};

// A loop along K is unrolled so often.
inline constexpr int unrolled_steps = 4;

// The vector registers that a tile of so many sums needs, beside any that a conversion does.
int registers_for(const Method& method, Isa isa, int rows, int vectors);

// One function, which takes a TileCall. Throws emit::OutOfRegisters.
Code generate_tiles(const Method& method, Isa isa, std::span<const Tile> tiles);

}  // namespace benchjit::matmul
