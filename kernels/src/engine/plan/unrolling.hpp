// Takes the inner loops of a nest into one unrolled piece of code, and orders the loops that are left.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "engine/core/walk.hpp"

namespace benchjit::engine {

// Loops that are to be unrolled, innermost first. Each turn of them all is a cell. All but the last loop are unrolled
// whole, and the last is cut into pieces.
class Unrolling {
 public:
  std::int64_t cells() const { return inner_cells() * last_.count; }
  void add(const Loop& loop);

  // The pieces that have one size.
  struct Part {
    Position origin;
    Loop pieces;
    std::vector<Position> offsets;  // Of each cell, within a piece.
  };

  // Pieces of about `wanted` cells, in a multiple of `unit` if that takes no more than max_side; then what is left.
  std::vector<Part> parts(std::int64_t wanted, std::int64_t unit) const;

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

// The walk's first loop goes `block` turns at a time, with its second loop between the blocks.
std::vector<Walk> blocked(const Walk& walk, std::int64_t block);

}  // namespace benchjit::engine
