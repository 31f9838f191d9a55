// The sizes of the tiles, which fill the registers, and of the blocks, which fit the caches and divide the work.
#pragma once

#include <cstdint>

#include "engine/plan/plan.hpp"
#include "matmul/method.hpp"

namespace benchjit::matmul {

struct Sizes {
  std::int64_t batches;
  std::int64_t rows;
  std::int64_t columns;
  std::int64_t depth;
};

// What of the tensors' layouts bears on it.
struct Reach {
  std::int64_t row_stride;     // The largest, in bytes, of the tensors that a tile has rows of.
  std::int64_t vector_stride;  // Of the weights, where a tile reads them from the whole tensor.
};

// A block is a whole number of tiles, unless it is the last.
struct Blocking {
  int tile_rows = 1;
  int tile_columns = 1;
  std::int64_t rows = 1;
  std::int64_t columns = 1;
  std::int64_t depth = 1;
  int shares = 1;
  bool keeps_weights = false;  // See Keeping.
};

// Throws emit::OutOfRegisters if no tile fits.
Blocking choose_blocking(const Method& method, const Sizes& sizes, const Reach& reach, const engine::Machine& machine);

}  // namespace benchjit::matmul
