#include "engine/plan/runs.hpp"

#include <algorithm>
#include <utility>

#include "engine/plan/planning.hpp"
#include "engine/plan/unrolling.hpp"

namespace benchjit::engine {

namespace {

// Whether the loop's strides are small enough to unroll, since unrolled code reaches each cell by a 32-bit
// displacement.
bool is_near(const Loop& loop) {
  const std::int64_t drift = loop.stride.drift.empty() ? 0 : std::ranges::max(loop.stride.drift);
  return std::max({loop.stride.a, loop.stride.b, drift}) <= max_unrolled_stride;
}

Loop take_first(std::vector<Loop>& loops) {
  Loop first = std::move(loops.front());
  loops.erase(loops.begin());
  return first;
}

bool shares_one_set(std::int64_t stride, DataType type) { return sets_reached(stride * bytes_of(type)) == 1; }

// How many streams of memory may be followed at once, this far apart. A set of L1 may have only 8 ways.
std::int64_t streams_allowed(std::int64_t stride, DataType type) {
  return shares_one_set(stride, type) ? max_streams / 2 : max_streams;
}

// The walks over one cut's pieces, inside the nest's other loops. Each piece reads `runs` runs of `length` elements.
// If those are too short to use up their cache lines, the loop that reads the rest of those lines is moved inwards.
std::vector<Walk> walks_over(const Unrolling::Cut& cut, const Nest& nest, Walk walk, std::int64_t runs,
                             std::int64_t length, DataType from, const Caches& caches) {
  walk.origin = nest.origin + cut.origin;
  walk.loops = nest.loops;
  if (cut.pieces.count > 1) walk.loops.insert(walk.loops.begin(), cut.pieces);
  const std::int64_t run_bytes = length * bytes_of(from);
  if (run_bytes >= 4 * cache_line || walk.loops.size() < 2) return {walk};
  if (run_bytes >= cache_line && walk.loops[0].count * runs <= streams_allowed(walk.loops[0].stride.b, from))
    return {walk};
  const std::int64_t least_stride =
      std::ranges::min(walk.loops, {}, [](const Loop& loop) { return loop.stride.b; }).stride.b;
  if (least_stride == walk.loops[0].stride.b || least_stride * bytes_of(from) > std::max(run_bytes, cache_line))
    return {walk};
  const Loop reading_on = take_loop(walk.loops, &Position::b, least_stride).value();
  walk.loops.insert(walk.loops.begin() + 1, reading_on);
  // If both tensors fit L2, the loops' overhead matters more than the number of streams, unless those evict one
  // another.
  const bool fits_core = std::cmp_less_equal(2 * walk.runs() * runs * run_bytes, caches.l2);
  const bool evict = run_bytes >= cache_line && shares_one_set(walk.loops[0].stride.b, from);
  const std::int64_t streams = fits_core && !evict ? 64 : std::min(divide_up(4 * cache_line, run_bytes), max_streams);
  return blocked(walk, divide_up(streams, runs));
}

// With runs of a cache line or less, follows the input's order in place of the result's, if that takes no more streams
// of memory at once. With under a quarter of a line to each store, the result's order is better.
void read_in_order_if_better(std::vector<Loop>& loops, std::int64_t run, const TransferTypes& types) {
  const auto reading_on = std::ranges::find(loops, run, [](const Loop& loop) { return loop.stride.b; });
  if (reading_on == loops.end() || run * bytes_of(types.from) > cache_line || run * bytes_of(types.to) < cache_line / 4)
    return;
  if (reading_on->count <= std::min(streams_allowed(reading_on->stride.a, types.to), loops.front().count))
    std::rotate(loops.begin(), reading_on, reading_on + 1);
}

// How many loads of `lanes` consecutive elements it takes to reach those of each vector.
std::int64_t windows_for(const Gathering& gathering, int lanes) {
  std::int64_t windows = 0;
  for (auto first = gathering.elements.begin(); first != gathering.elements.end();) {
    Dims offsets;
    for (int lane = 0; lane < lanes && first != gathering.elements.end(); ++lane, ++first) {
      if (*first) offsets.push_back((*first)->b);
    }
    std::ranges::sort(offsets);
    for (auto next = offsets.begin(); next != offsets.end(); ++windows) {
      next = std::ranges::lower_bound(offsets, *next + lanes);
    }
  }
  return windows;
}

// How many elements to gather in a turn. Where they lie far apart, fewer keep each load's stride short enough for the
// prefetchers.
std::int64_t elements_in_turn(const Nest& nest, const TransferTypes& types, int lanes) {
  const std::int64_t usual = min_stretch_parts * lanes;
  const Loop& loop = nest.loops.front();
  if (loop.count < usual || nest.padding_after != 0) return usual;
  const std::int64_t stride = std::max(loop.stride.a * bytes_of(types.to), loop.stride.b * bytes_of(types.from));
  for (std::int64_t elements = usual; elements >= lanes; elements /= 2) {
    if (elements * stride < max_followed_stride_bytes) return elements;
  }
  return usual;
}

}  // namespace

std::vector<Routine> plan_straight(Nest nest, const Loop& run, const Straight& straight, const TransferTypes& types,
                                   const Fit& fit, const Machine& machine) {
  const bool folds = !straight.folds.empty();
  const std::int64_t stretch =
      folds ? std::int64_t{fit.parts} * fit.lanes() : min_stretch_parts * fit.shape.bytes / fit.narrowest_bytes;
  const bool unrolls = !folds && 2 * run.count <= stretch && fit.code_bytes <= max_unrolled_code_bytes;
  const std::int64_t wanted = unrolls ? std::min(2 * stretch / run.count, max_unrolled_runs) : 1;
  if (!folds) read_in_order_if_better(nest.loops, run.count, types);
  Unrolling runs;
  while (runs.cells() < wanted && !nest.loops.empty() && is_near(nest.loops.front())) runs.add(take_first(nest.loops));

  const Walk walk{nest.origin, {}, run.count, stretch, Position{0, 1, run.stride.drift} * stretch};
  std::vector<Routine> routines;
  for (const Unrolling::Cut& cut : runs.cuts(wanted, 1)) {
    const Straight work{straight.folds, straight.combine, nest.padding_after, cut.offsets};
    for (Walk& each : walks_over(cut, nest, walk, std::ssize(work.runs), run.count, types.from, machine.caches))
      routines.push_back({std::move(each), work});
  }
  return routines;
}

std::optional<GatheringPlan> plan_gathering(Nest nest, const TransferTypes& types, const Arithmetic& arithmetic,
                                            const Machine& machine) {
  const Fit& fit = arithmetic.fit;
  if (nest.loops.empty()) return std::nullopt;
  const std::int64_t padding = nest.padding_after;
  const std::int64_t spacing = padding == 0 ? nest.loops.front().stride.a : 1;
  const auto is_dense_input = [](const Binding& each) { return each.use == Use::input && each.reach == Reach::dense; };
  if (spacing != 1 && std::ranges::any_of(arithmetic.bindings, is_dense_input)) return std::nullopt;

  // Padding follows the innermost loop, if that is consecutive, or else each element.
  const std::int64_t live = padding != 0 && nest.loops.front().stride.a == 1 ? nest.loops.front().count : 1;
  const std::int64_t block = live + padding;
  const std::int64_t wanted = std::max(elements_in_turn(nest, types, fit.lanes()), 2 * block);
  Unrolling cells;
  const auto covered = [&] { return cells.cells() < live ? 1 : cells.cells() / live * block; };
  while (covered() < wanted && !nest.loops.empty() && nest.loops.front().stride.a == covered() * spacing &&
         is_near(nest.loops.front()))
    cells.add(take_first(nest.loops));
  if (cells.cells() < std::max<std::int64_t>(live, 2)) return std::nullopt;

  GatheringPlan plan{};
  for (const Unrolling::Cut& cut : cells.cuts(wanted / block * live, padding == 0 ? fit.lanes() : 1)) {
    Gathering work{{}, spacing};
    work.elements.resize(static_cast<std::size_t>(cut.offsets.back().a / spacing + 1 + padding));
    for (const Position& element : cut.offsets) work.elements[static_cast<std::size_t>(element.a / spacing)] = element;
    if (fit.loads_bits && !work.reads_in_order()) return std::nullopt;
    const std::int64_t windows = windows_for(work, fit.lanes());
    const std::int64_t elements = std::ssize(cut.offsets);
    if (plan.routines.empty()) {
      const std::int64_t vectors = divide_up(std::ssize(work.elements), fit.lanes());
      const std::int64_t lone_stores = spacing != 1 ? elements : 0;
      plan.windows_per_vector = static_cast<double>(windows) / static_cast<double>(vectors);
      plan.instructions_per_element =
          static_cast<double>(2 * windows + vectors * fit.instructions() + lone_stores) / static_cast<double>(elements);
    }
    for (Walk& walk : walks_over(cut, nest, {}, windows, divide_up(elements, windows), types.from, machine.caches))
      plan.routines.push_back({std::move(walk), work});
  }
  return plan;
}

}  // namespace benchjit::engine
