// Adds up the terms of a product in f64, for a tile of its results at a time.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "reference/ops/matmul_factors.hpp"

namespace benchjit::reference {

// Some rows of src, and some columns of the weights.
struct Tile {
  static constexpr std::int64_t max_rows = 256;
  static constexpr std::int64_t max_columns = 128;

  std::int64_t first_row;
  std::int64_t first_column;
  std::size_t rows;
  std::size_t columns;
};

// One row of a tile: for each column, sums over its terms.
struct TileRow {
  using Sums = std::array<double, Tile::max_columns>;

  Sums values;
  Sums sizes;
  Sums changes;     // The most that rounding the factors may change the sum by.
  bool is_rounded;  // Whether rounding may change any element of this row of src.
};

// Belongs to one thread.
class TileSums {
 public:
  enum class Wanted : bool { values, all };

  TileSums(const FactorLines& src, const FactorLines& weights, Wanted wanted)
      : src_(src), weights_(weights), wanted_(wanted) {}

  void add_up(const Tile& tile);

  const TileRow& row(std::size_t place) const { return rows_[place]; }
  bool is_column_rounded(std::size_t place) const { return are_columns_rounded_[place]; }

 private:
  bool read(const FactorLines& factor, const Stretch& at, FactorStretch& to) const;
  void add_stretch(const Tile& tile, std::int64_t first, std::size_t size);

  const FactorLines& src_;
  const FactorLines& weights_;
  Wanted wanted_;
  std::vector<FactorStretch> lines_;  // One stretch of each column, and of a few rows.
  std::vector<TileRow> rows_;
  std::array<bool, Tile::max_columns> are_columns_rounded_{};
};

}  // namespace benchjit::reference
