#include "engine/plan/unrolling.hpp"

#include <algorithm>
#include <numeric>

#include "engine/core/thresholds.hpp"

namespace benchjit::engine {

void Unrolling::add(const Loop& loop) {
  inner_ = offsets(last_.count);
  last_ = loop;
}

std::vector<Unrolling::Cut> Unrolling::cuts(std::int64_t wanted, std::int64_t unit) const {
  const std::int64_t to_whole_units = unit / std::gcd(unit, inner_cells());
  const std::int64_t least = to_whole_units * inner_cells() <= max_side ? to_whole_units : 1;
  const std::int64_t turns = std::max(wanted / inner_cells() / least * least, least);
  const std::int64_t whole = last_.count / turns;
  std::vector<Cut> cuts;
  if (whole != 0) cuts.push_back({Position{}, Loop{whole, last_.stride * turns}, offsets(turns)});
  if (const std::int64_t left = last_.count % turns; left != 0) {
    cuts.push_back({last_.stride * (whole * turns), Loop{}, offsets(left)});
  }
  return cuts;
}

std::vector<Position> Unrolling::offsets(std::int64_t turns) const {
  std::vector<Position> all;
  all.reserve(inner_.size() * static_cast<std::size_t>(turns));
  for (std::int64_t turn = 0; turn < turns; ++turn) {
    for (const Position& position : inner_) all.push_back(position + last_.stride * turn);
  }
  return all;
}

std::optional<Loop> take_loop(std::vector<Loop>& loops, Index index, std::int64_t stride) {
  const auto found = std::ranges::find(loops, stride, [&](const Loop& loop) { return loop.stride.*index; });
  if (found == loops.end()) return std::nullopt;
  const Loop loop = *found;
  loops.erase(found);
  return loop;
}

namespace {

// Cuts the loop at `index` into `blocks` of `block` turns, with the loop over those at `place`, and what is left over.
std::vector<Walk> in_blocks(const Walk& walk, std::size_t index, std::int64_t block, std::int64_t blocks,
                            std::size_t place) {
  const Loop& loop = walk.loops[index];
  std::vector<Walk> walks;
  if (blocks != 0) {
    Walk& whole = walks.emplace_back(walk);
    whole.loops[index].count = block;
    whole.loops.insert(whole.loops.begin() + static_cast<std::ptrdiff_t>(place), Loop{blocks, loop.stride * block});
  }
  if (const std::int64_t left = loop.count - blocks * block; left != 0) {
    Walk& rest = walks.emplace_back(walk);
    rest.origin = rest.origin + loop.stride * (loop.count - left);
    rest.loops[index].count = left;
  }
  for (Walk& part : walks) std::erase_if(part.loops, [](const Loop& each) { return each.count == 1; });
  return walks;
}

}  // namespace

std::vector<Walk> blocked(const Walk& walk, std::int64_t block) {
  return in_blocks(walk, 0, block, walk.loops[0].count / block, 2);
}

std::vector<Walk> cut_outermost(const Walk& walk, std::size_t index, std::int64_t parts) {
  return in_blocks(walk, index, walk.loops[index].count / parts, parts, walk.loops.size());
}

}  // namespace benchjit::engine
