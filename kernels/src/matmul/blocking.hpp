// Chooses how a product is cut up and fetched. A tile is the part of dst whose sums are in registers at once. A block
// is many tiles, sized to fit the caches, and is the unit of work for a thread. Rows are M, columns N, and depth K.
#pragma once

#include <cstdint>
#include <optional>

#include "engine/plan/plan.hpp"
#include "matmul/method.hpp"

namespace benchjit::matmul {

struct Sizes {
  std::int64_t batches;
  std::int64_t rows;
  std::int64_t columns;
  std::int64_t depth;
  // The bytes from one row of dst to the next. It is empty unless each row's elements are consecutive.
  std::optional<std::int64_t> dst_pitch;
  SourceFeed source_feed = SourceFeed::whole;
  std::int64_t weights_pitch = 0;  // The bytes from one row of the weights to the next. Only Feed::as_given uses it.
};

// The strides, in bytes, that a tile's addresses must span. If one is too large, a tile gets only one row or one
// vector.
struct Reach {
  std::int64_t row_stride;     // Between rows: the largest among the tensors that a tile addresses by row.
  std::int64_t vector_stride;  // Between the vectors of a tile: the largest among the weights and their parameters.
};

// A block is a whole number of tiles, unless it is the last.
struct Blocking {
  int tile_rows = 1;
  int tile_columns = 1;
  std::int64_t rows = 1;
  std::int64_t columns = 1;
  std::int64_t depth = 1;
  int shares = 1;
  bool keeps_weights = false;      // The first tile saves its weights for the others: see Keeping in tile.hpp.
  bool prefetches_source = false;  // Each tile prefetches the next one's source, in place of weights.
  bool prefetches_dst = false;     // Each tile prefetches the lines that the tile to its right, if any, will write.
  bool repeats_tiles = false;      // One call runs all the tiles of a column that are alike.
  // For weights that are read as given. A lone tile is one that has all the rows of dst.
  bool lone_tiles_prefetch = false;
  bool has_weights_in_memory = false;  // They take over half of the last cache.
};

// The product's work, as engine::shares_for counts it.
std::int64_t effort_of(const Method& method, const Sizes& sizes);

// Throws emit::OutOfRegisters if no tile fits.
Blocking choose_blocking(const Method& method, const Sizes& sizes, const Reach& reach, const engine::Machine& machine);

}  // namespace benchjit::matmul
