#include "engine/core/walk.hpp"

#include <algorithm>

namespace benchjit::engine {
namespace {

// Steps [first, end) of the nest made of the innermost `depth` loops.
void cover(const Walk& walk, std::size_t depth, Position origin, std::int64_t first, std::int64_t end,
           std::vector<Call>& calls) {
  if (first == end) return;
  Call call;
  call.counts.fill(1);
  if (depth == 0) {
    call.origin = origin + Position{walk.stretch, walk.b_per_stretch} * first;
    call.skipped = first * walk.stretch;
    call.length = std::min(end * walk.stretch, walk.length) - call.skipped;
    return calls.push_back(call);
  }
  const std::size_t level = depth - 1;
  std::int64_t turn_stretches = divide_up(walk.length, walk.stretch);
  for (std::size_t inner = 0; inner < level; ++inner) {
    call.counts[inner] = walk.loops[inner].count;
    turn_stretches *= walk.loops[inner].count;
  }
  const auto at_turn = [&](std::int64_t turn) { return origin + walk.loops[level].stride * turn; };
  const std::int64_t first_whole = divide_up(first, turn_stretches);
  const std::int64_t end_whole = end / turn_stretches;
  if (first_whole > end_whole) {
    return cover(walk, level, at_turn(end_whole), first % turn_stretches, end % turn_stretches, calls);
  }
  if (first % turn_stretches != 0)
    cover(walk, level, at_turn(first_whole - 1), first % turn_stretches, turn_stretches, calls);
  if (first_whole < end_whole) {
    call.origin = at_turn(first_whole);
    call.length = walk.length;
    call.counts[level] = end_whole - first_whole;
    calls.push_back(call);
  }
  cover(walk, level, at_turn(end_whole), 0, end % turn_stretches, calls);
}

}  // namespace

std::int64_t Walk::runs() const {
  std::int64_t runs = 1;
  for (const Loop& loop : loops) runs *= loop.count;
  return runs;
}

std::vector<Call> share_of(const Walk& walk, int share, int shares) {
  const std::int64_t stretches = walk.runs() * divide_up(walk.length, walk.stretch);
  const auto boundary = [&](int index) { return stretches / shares * index + stretches % shares * index / shares; };
  std::vector<Call> calls;
  cover(walk, walk.loops.size(), walk.origin, boundary(share), boundary(share + 1), calls);
  return calls;
}

}  // namespace benchjit::engine
