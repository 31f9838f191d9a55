#include "sweep/sweep.hpp"

#include <algorithm>

namespace benchjit {
namespace {

// Steps [first, end) of the nest made of the innermost `depth` loops.
void cover(const Sweep& sweep, std::size_t depth, Position origin, std::int64_t first, std::int64_t end,
           std::vector<Call>& calls) {
  if (first == end) return;
  Call call;
  call.counts.fill(1);
  if (depth == 0) {
    call.origin = origin + Position{sweep.step, sweep.b_per_step} * first;
    call.skipped = first * sweep.step;
    call.length = std::min(end * sweep.step, sweep.length) - call.skipped;
    return calls.push_back(call);
  }
  const std::size_t level = depth - 1;
  std::int64_t turn_steps = divide_up(sweep.length, sweep.step);
  for (std::size_t inner = 0; inner < level; ++inner) {
    call.counts[inner] = sweep.loops[inner].count;
    turn_steps *= sweep.loops[inner].count;
  }
  const auto at_turn = [&](std::int64_t turn) { return origin + sweep.loops[level].stride * turn; };
  const std::int64_t first_whole = divide_up(first, turn_steps);
  const std::int64_t end_whole = end / turn_steps;
  if (first_whole > end_whole) {
    return cover(sweep, level, at_turn(end_whole), first % turn_steps, end % turn_steps, calls);
  }
  if (first % turn_steps != 0) cover(sweep, level, at_turn(first_whole - 1), first % turn_steps, turn_steps, calls);
  if (first_whole < end_whole) {
    call.origin = at_turn(first_whole);
    call.length = sweep.length;
    call.counts[level] = end_whole - first_whole;
    calls.push_back(call);
  }
  cover(sweep, level, at_turn(end_whole), 0, end % turn_steps, calls);
}

}  // namespace

std::int64_t Sweep::runs() const {
  std::int64_t runs = 1;
  for (const Loop& loop : loops) runs *= loop.count;
  return runs;
}

std::vector<Call> share_of(const Sweep& sweep, int share, int shares) {
  const std::int64_t steps = sweep.runs() * divide_up(sweep.length, sweep.step);
  const auto boundary = [&](int index) { return steps / shares * index + steps % shares * index / shares; };
  std::vector<Call> calls;
  cover(sweep, sweep.loops.size(), sweep.origin, boundary(share), boundary(share + 1), calls);
  return calls;
}

}  // namespace benchjit
