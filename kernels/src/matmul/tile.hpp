// The microkernel: a tile of sums that stays in registers while it runs along K.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "benchjit/code.hpp"
#include "matmul/epilogue.hpp"
#include "matmul/method.hpp"

namespace benchjit::matmul {

// Where a tile finds the weights' scales or zero points. Each panel of columns has one vector of them for each group
// along K.
struct GroupValues {
  DataType type = DataType::f32;
  std::int64_t panel_stride = 0;
  std::int64_t group_stride = 0;  // 0 if all groups have the same.
};

// How a tile prefetches the weights, or else the source, that later tiles need. A stream is a series of addresses that
// advances as the tile runs along K. The tiles that use the same weights share this work: each stream is cut into
// `parts` along K, one for each tile. If there are more tiles than parts, the next round of tiles takes further
// streams.
struct Prefetches {
  std::int64_t streams = 0;  // How many streams one tile follows.
  std::int64_t stream_stride = 0;
  std::int64_t stride = 64;  // Between two prefetches of a stream.
  std::int64_t parts = 1;
  std::int64_t part_stride = 0;
  std::int64_t rounds = 1;         // How many rounds it takes to cover all the streams.
  bool takes_next_column = false;  // The first stream starts at the weights of the next column of tiles.
  std::int64_t lead = 0;           // If not, it starts this many bytes past the tile's own weights.
  bool takes_source = false;       // The streams are the next tile's rows of the source, and not weights.
  bool is_near = false;            // The data is needed soon, so it goes to L1 rather than L2.

  std::int64_t start_for(std::int64_t tile) const {
    if (tile == 0 || streams == 0) return 0;  // Dividing would be a tenth of a short tile's time.
    return tile % parts * part_stride + tile / parts % rounds * streams * stream_stride;
  }
};

// The first tile to use some weights may write a converted, contiguous copy of them, which the later tiles then read.
enum class Keeping : std::uint8_t { none, writes, reads };

// All strides are in bytes.
struct Tile {
  int rows;
  int columns;
  std::int64_t depth;
  Keeping keeping;

  std::int64_t source_stride;  // Between rows.
  std::int64_t groups_stride;  // Between rows of a quantized source's scales, and of its sums, if it has them.
  std::int64_t vector_stride;  // Between the weights for one vector of sums and the next.
  std::int64_t step_stride;    // Between one load of weights and the next along K.
  std::int64_t sums_stride;    // Between rows.
  GroupValues scales;
  GroupValues zero_points;
  Prefetches prefetches;
  std::int64_t prefetched_dst_bytes = 0;  // In each row, from TileCall::next_dst.
  std::int64_t dst_stride = 0;
  bool repeats = false;                // It runs TileCall::count times, each on the rows below the last.
  const Epilogue* epilogue = nullptr;  // Takes the sums, which are otherwise stored. The tile must cover all of K.
};

// A tile that repeats changes its call, to move on to the next rows.
struct TileCall {
  std::int64_t tile;   // Which tile to run: its index in the list given to generate_tiles.
  std::int64_t count;  // How many times a tile that repeats is to run: 1 or more.
  std::int64_t adds;   // Nonzero to add to the sums in memory, which an earlier part of K left there.
  const std::byte* source;
  const std::byte* weights;
  std::byte* sums;
  std::byte* kept;
  const std::byte* upcoming;
  const std::byte* next_dst;
  const std::byte* scales;
  const std::byte* zero_points;
  const std::byte* source_scales;
  // Minus the sum of each group of the quantized source. If the weights have no zero points, it is already multiplied
  // by Method::excess.
  const std::byte* source_sums;
  EpilogueCall epilogue;
};

// How many steps along K one turn of the loop takes.
inline constexpr int unrolled_steps = 4;

// How many vector registers a tile of this size needs, not counting any scratch for conversions.
int registers_for(const Method& method, Isa isa, int rows, int vectors);

// Generates all the tiles as one function, which takes a TileCall. Throws emit::OutOfRegisters.
Code generate_tiles(const Method& method, Isa isa, std::span<const Tile> tiles);

}  // namespace benchjit::matmul
