#include "engine/core/walk.hpp"

#include <algorithm>

#include "engine/core/team.hpp"

namespace benchjit::engine {
namespace {

// Appends the calls that cover stretches [first, end) of the nest made of the innermost `depth` loops.
void cover(const Walk& walk, std::size_t depth, const Position& origin, std::int64_t first, std::int64_t end,
           std::vector<Call>& calls) {
  if (first == end) return;
  Call call;
  call.counts.fill(1);
  if (depth == 0) {
    call.origin = origin + walk.advance() * first;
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

bool Position::drifts() const {
  return std::ranges::any_of(drift, [](std::int64_t bytes) { return bytes != 0; });
}

bool Position::operator==(const Position& other) const {
  return a == other.a && b == other.b && !(*this + other * -1).drifts();
}

Position Position::operator+(const Position& other) const {
  Position sum{a + other.a, b + other.b, drift};
  sum.drift.resize(std::max(drift.size(), other.drift.size()));
  for (std::size_t track = 0; track < other.drift.size(); ++track) sum.drift[track] += other.drift[track];
  return sum;
}

Position Position::operator*(std::int64_t times) const {
  Position product{a * times, b * times, drift};
  for (std::int64_t& bytes : product.drift) bytes *= times;
  return product;
}

std::int64_t View::drift_at(const Position& position) const {
  return track && *track < position.drift.size() ? position.drift[*track] / bytes_of(type) : 0;
}

std::int64_t turns_of(const std::vector<Loop>& loops) {
  std::int64_t turns = 1;
  for (const Loop& loop : loops) turns *= loop.count;
  return turns;
}

std::vector<Call> share_of(const Walk& walk, int share, int shares) {
  const std::int64_t stretches = walk.runs() * divide_up(walk.length, walk.stretch);
  // If there are too few stretches for all the shares, the last shares take them. So short a walk is usually what is
  // left over at a tensor's end, next to those shares' other work.
  const auto boundary = [&](int index) {
    return stretches < shares ? std::max<std::int64_t>(index + stretches - shares, 0)
                              : start_of_share(stretches, index, shares);
  };
  std::vector<Call> calls;
  cover(walk, walk.loops.size(), walk.origin, boundary(share), boundary(share + 1), calls);
  return calls;
}

}  // namespace benchjit::engine
