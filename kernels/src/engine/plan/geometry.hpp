// How the rows of a computation lie in a layout.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "benchjit/tensor.hpp"
#include "engine/plan/axes.hpp"

namespace benchjit::engine {

// A row is `length` elements in pieces of `piece`. Its `neighbours` start a pitch apart, and `groups` repeat those.
// `b` counts rows.
//
//   rows along c of     piece   piece_stride   pitch   neighbours
//   nc                  C       0              C       N
//   nchw                1       HW             1       HW
//   nChw16c             16      16 HW          16      HW
struct RowGeometry {
  std::int64_t length;
  std::int64_t piece;
  Position piece_stride;
  Loop neighbours;
  std::vector<Loop> groups;

  std::int64_t pitch() const { return neighbours.stride.a; }
  bool is_consecutive() const { return piece_stride.a == 0; }
};

// `rows` has 1 for each dimension along a row. Empty for rows of one element, and for any that lie otherwise.
std::optional<RowGeometry> row_geometry(const Axes& axes, const Dims& walked, const Dims& rows);

// The same order without blocks, but with the dimensions along a row innermost.
Layout with_consecutive_rows(const TensorDesc& walked, const Dims& rows);

}  // namespace benchjit::engine
