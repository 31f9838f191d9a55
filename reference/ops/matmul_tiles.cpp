#include "reference/ops/matmul_tiles.hpp"

#include <algorithm>
#include <cstring>

#include "reference/core/vectorised.hpp"

namespace benchjit::reference {
namespace {

// Rows and columns are multiplied `band` at a time, in vectors of up to `widest_vector` elements.
constexpr std::size_t band = 4;
constexpr std::size_t widest_vector = 8;

using Plane = FactorStretch::Values FactorStretch::*;
using BandSums = std::array<TileRow::Sums, band>;

struct BandProduct {
  const FactorStretch* rows;
  std::size_t row_count;
  const FactorStretch* columns;
  std::size_t column_count;
  std::size_t size;

  // The dot product of each row with each column. `height` rows of sums fit in the registers.
  template <class Vector, std::size_t height>
  void multiply(Plane plane, BandSums& sums) const {
    constexpr std::size_t lanes = sizeof(Vector) / sizeof(double);
    for (std::size_t column = 0; column < column_count; column += band) {
      for (std::size_t row = 0; row < row_count; row += height) {
        Vector totals[height * band]{};  // NOLINT(modernize-avoid-c-arrays): a template would drop the alignment.
        for (std::size_t k = 0; k < size; k += lanes) {
#pragma GCC unroll 16
          for (std::size_t i = 0; i < height * band; ++i) {
            Vector x;
            Vector y;
            std::memcpy(&x, &(rows[row + i / band].*plane)[k], sizeof x);
            std::memcpy(&y, &(columns[column + i % band].*plane)[k], sizeof y);
            totals[i] += x * y;
          }
        }
#pragma GCC unroll 16
        for (std::size_t i = 0; i < height * band; ++i)
          sums[row + i / band][column + i % band] = sum_of_lanes(totals[i]);
      }
    }
  }

  using Two [[gnu::vector_size(16)]] = double;
  using Four [[gnu::vector_size(32)]] = double;
  using Eight [[gnu::vector_size(64)]] = double;

  static double sum_of_lanes(const Four& x) {
    const Two halves = __builtin_shufflevector(x, x, 0, 1) + __builtin_shufflevector(x, x, 2, 3);
    return halves[0] + halves[1];
  }

  static double sum_of_lanes(const Eight& x) {
    return sum_of_lanes(Four(__builtin_shufflevector(x, x, 0, 1, 2, 3) + __builtin_shufflevector(x, x, 4, 5, 6, 7)));
  }

  void operator()(Plane plane, BandSums& sums) const {
    if (has_avx512()) return compiled_for_avx512([&] { multiply<Eight, band>(plane, sums); });
    vectorised([&] { multiply<Four, band / 2>(plane, sums); });
  }
};

}  // namespace

// The stretch is padded with zeros to a whole vector.
bool TileSums::read(const FactorLines& factor, const Stretch& at, FactorStretch& to) const {
  for (const Plane plane : {&FactorStretch::values, &FactorStretch::sizes, &FactorStretch::reaches}) {
    std::fill_n((to.*plane).begin() + at.size, widest_vector, 0);
  }
  if (wanted_ == Wanted::all) return factor.read_all(at, to);
  factor.read_values(at, to);
  return false;
}

void TileSums::add_up(const Tile& tile) {
  rows_.assign(tile.rows, {});
  // `lines_` holds the tile's columns, and at its end one band of src's rows. A partial band reads stale lines too, but
  // their sums are never used.
  lines_.resize(std::max(lines_.size(), tile.columns + 2 * band));
  are_columns_rounded_.fill(false);
  for_each_stretch(0, 0, src_.dims().back(), [&](const Stretch& at) { add_stretch(tile, at.first, at.size); });
}

void TileSums::add_stretch(const Tile& tile, std::int64_t first, std::size_t size) {
  bool has_rounded_column = false;
  for (std::size_t i = 0; i < tile.columns; ++i) {
    if (!read(weights_, {tile.first_column + static_cast<std::int64_t>(i), first, size}, lines_[i])) continue;
    has_rounded_column = are_columns_rounded_[i] = true;
  }
  FactorStretch* const lines = &lines_[lines_.size() - band];
  for (std::size_t row = 0; row < tile.rows; row += band) {
    const BandProduct product{lines, std::min(band, tile.rows - row), lines_.data(), tile.columns, size};
    bool is_rounded = has_rounded_column;
    for (std::size_t i = 0; i < product.row_count; ++i) {
      if (!read(src_, {tile.first_row + static_cast<std::int64_t>(row + i), first, size}, lines[i])) continue;
      is_rounded = rows_[row + i].is_rounded = true;
    }
    alignas(64) BandSums sums;
    const auto add_to = [&](TileRow::Sums TileRow::*totals, double sign) {
      for (std::size_t i = 0; i < product.row_count; ++i) {
        for_each_lane(tile.columns, [sign, to = (rows_[row + i].*totals).data(),
                                     from = sums[i].data()](std::size_t column) { to[column] += sign * from[column]; });
      }
    };
    product(&FactorStretch::values, sums);
    add_to(&TileRow::values, 1);
    if (wanted_ == Wanted::values) continue;
    product(&FactorStretch::sizes, sums);
    add_to(&TileRow::sizes, 1);
    if (!is_rounded) continue;
    // A term may change by the product of its factors' reaches, less that of their sizes.
    add_to(&TileRow::changes, -1);
    product(&FactorStretch::reaches, sums);
    add_to(&TileRow::changes, 1);
  }
}

}  // namespace benchjit::reference
