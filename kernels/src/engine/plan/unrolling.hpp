// Takes the inner loops of a nest into one unrolled piece of code, and orders the loops that are left.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "engine/core/walk.hpp"

namespace benchjit::engine {

// Loops that are to be unrolled, innermost first. A cell is one turn of the innermost. All but the last loop are
// unrolled whole, and the last is cut into pieces.
class Unrolling {
 public:
  std::int64_t cells() const { return inner_cells() * last_.count; }
  // From the first cell to the second.
  const Position& first_stride() const { return inner_.size() > 1 ? inner_[1] : last_.stride; }
  void add(const Loop& loop);

  // A loop over pieces of one size.
  struct Cut {
    Position origin;
    Loop pieces;
    std::vector<Position> offsets;  // The position of each cell within a piece.
  };

  // Cuts the cells into pieces of about `wanted`, with a further Cut for any that are left over. A piece's size is a
  // multiple of `unit`, unless that would take more than max_side cells.
  std::vector<Cut> cuts(std::int64_t wanted, std::int64_t unit) const;

 private:
  std::int64_t inner_cells() const { return std::ssize(inner_); }
  std::vector<Position> offsets(std::int64_t turns) const;

  std::vector<Position> inner_{Position{}};
  Loop last_;
};

// Chooses `a` or `b`.
using Index = std::int64_t Position::*;

// Removes and returns the loop that moves this index by `stride`.
std::optional<Loop> take_loop(std::vector<Loop>& loops, Index index, std::int64_t stride);

// Cuts the walk's first loop into blocks of `block` turns, and runs its whole second loop on one block before the next.
std::vector<Walk> blocked(const Walk& walk, std::int64_t block);

// Cuts one of the walk's loops into equal parts, and makes the loop over those the outermost. A second walk takes any
// turns that are left over.
std::vector<Walk> cut_outermost(const Walk& walk, std::size_t index, std::int64_t parts);

}  // namespace benchjit::engine
