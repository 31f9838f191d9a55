#include "prelu/plan/moves.hpp"

#include <algorithm>

namespace benchjit::prelu {
namespace {

constexpr std::int64_t move_vectors = 4;

// Removes and returns the loop along which one side is contiguous; a single turn if there is none.
Loop take_contiguous(std::vector<Loop>& loops, std::int64_t Position::*side) {
  const auto found = std::ranges::find_if(loops, [&](const Loop& loop) { return loop.stride.*side == 1; });
  if (found == loops.end()) return {1, {1, 1}};
  const Loop loop = *found;
  loops.erase(found);
  return loop;
}

// A loop cut into tiles: the whole ones, or the partial one at its end.
struct Tiling {
  Position origin;
  Loop tiles;
  int size;
};

std::vector<Tiling> tilings_of(const Loop& loop, int lanes) {
  const std::int64_t whole = loop.count / lanes;
  std::vector<Tiling> tilings;
  if (whole != 0) tilings.push_back({{}, {whole, loop.stride * lanes}, lanes});
  if (const auto edge = static_cast<int>(loop.count % lanes); edge != 0) {
    tilings.push_back({loop.stride * (whole * lanes), {}, edge});
  }
  return tilings;
}

// The longer side is walked first: a tile's lines then continue the last tile's, and prefetchers can follow.
void plan_tiles(Nest nest, const Loop& columns, const Transfer& transfer, int lanes, std::vector<Routine>& routines) {
  const Loop rows = take_contiguous(nest.loops, &Position::b);
  for (const Tiling& down : tilings_of(rows, lanes)) {
    for (const Tiling& across : tilings_of(columns, lanes)) {
      Sweep sweep{nest.origin + down.origin + across.origin, {down.tiles, across.tiles}, across.size, across.size, 0};
      if (across.tiles.count > down.tiles.count) std::swap(sweep.loops[0], sweep.loops[1]);
      std::erase_if(sweep.loops, [](const Loop& loop) { return loop.count == 1; });
      sweep.loops.insert(sweep.loops.end(), nest.loops.begin(), nest.loops.end());
      routines.push_back({std::move(sweep), Transpose{transfer, down.size, rows.stride.a, columns.stride.b}});
    }
  }
}

}  // namespace

std::vector<Routine> plan_transfer(const std::vector<Nest>& nests, const Transfer& transfer, int lanes) {
  std::vector<Routine> routines;
  for (Nest nest : nests) {
    const Loop run = take_contiguous(nest.loops, &Position::a);
    const bool gathers = run.count == 1 && !nest.loops.empty() && nest.loops.front().stride.b == 1;
    if (run.stride.b != 1 || gathers) {
      plan_tiles(std::move(nest), run, transfer, lanes, routines);
    } else {
      const std::int64_t step = (transfer.summed.empty() ? move_vectors : 1) * lanes;
      routines.push_back({{nest.origin, nest.loops, run.count, step, step}, Copy{transfer}});
    }
  }
  return routines;
}

std::vector<Routine> plan_clearing(const std::vector<Nest>& nests, const View& target, int vector_bytes) {
  std::vector<Routine> routines;
  for (Nest nest : nests) {
    const Loop run = take_contiguous(nest.loops, &Position::a);
    const std::int64_t step = move_vectors * vector_bytes / bytes_of(target.type);
    routines.push_back({{nest.origin, nest.loops, run.count, step, 0}, Clear{target}});
  }
  return routines;
}

}  // namespace benchjit::prelu
