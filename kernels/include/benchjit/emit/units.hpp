// Transposes a small matrix in memory. It works in units of 16 bytes, within which every ISA can shuffle freely. A
// wider register takes several units at once.
#pragma once

#include <cstdint>
#include <vector>

#include "benchjit/emit/generator.hpp"

namespace benchjit::emit {

// A matrix of cells that is read a row at a time, and written a column at a time. Offsets and sizes count elements.
struct Tile {
  int cell = 1;                              // How many elements move as one cell, of 1, 2, 4 or 8 bytes.
  std::vector<std::int64_t> row_offsets;     // Where each row is read: one cell for each column.
  std::vector<std::int64_t> column_offsets;  // Where each column is written: one cell for each row.
  int zero_rows = 0;                         // This many rows of zeros follow those that are read.

  std::int64_t row_size() const { return std::ssize(column_offsets) * cell; }
  std::int64_t column_size() const { return (std::ssize(row_offsets) + zero_rows) * cell; }
};

// If `stream_alignment` isn't 0, stores bypass the caches, and every column's address must be a multiple of it.
void transpose_tile(Generator& generator, const Tile& tile, DataType type, const Xbyak::RegExp& from,
                    const Xbyak::RegExp& to, int stream_alignment = 0);

}  // namespace benchjit::emit
