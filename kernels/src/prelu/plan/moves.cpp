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

void plan_tiles(const Nest& nest, Loop columns, const Transfer& transfer, int lanes, std::vector<Routine>& routines) {
  Sweep sweep{nest.origin, nest.loops, columns.count, lanes, lanes * columns.stride.b};
  const Loop rows = take_contiguous(sweep.loops, &Position::b);
  const std::int64_t whole_tiles = rows.count / lanes;
  if (const auto edge = static_cast<int>(rows.count % lanes); edge != 0) {
    routines.push_back({sweep, Transpose{transfer, edge, rows.stride.a, columns.stride.b}});
    routines.back().sweep.origin = nest.origin + rows.stride * (whole_tiles * lanes);
  }
  if (whole_tiles == 0) return;
  if (whole_tiles > 1) sweep.loops.insert(sweep.loops.begin(), {whole_tiles, rows.stride * lanes});
  routines.push_back({sweep, Transpose{transfer, lanes, rows.stride.a, columns.stride.b}});
}

}  // namespace

std::vector<Routine> plan_transfer(const std::vector<Nest>& nests, const Transfer& transfer, int lanes) {
  std::vector<Routine> routines;
  for (Nest nest : nests) {
    const Loop run = take_contiguous(nest.loops, &Position::a);
    const bool gathers = run.count == 1 && !nest.loops.empty() && nest.loops.front().stride.b == 1;
    if (run.stride.b != 1 || gathers) {
      plan_tiles(nest, run, transfer, lanes, routines);
    } else {
      const std::int64_t step = run.count >= 4 * move_vectors * lanes ? move_vectors * lanes : lanes;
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
