#include "prelu/plan/compute.hpp"

#include <algorithm>
#include <numeric>
#include <optional>
#include <utility>

#include "prelu/plan/budget.hpp"

namespace benchjit::prelu {
namespace {

constexpr std::int64_t max_fused_runs = 4;
constexpr std::int64_t min_chained_runs = 16;
// Below this, finding a row's end costs more than permuting slopes.
constexpr std::int64_t min_row_length = 32;
// Fused runs are reached by 32-bit displacements.
constexpr std::int64_t max_fused_stride = std::int64_t{1} << 25;
// A step this long hides the loop's own instructions.
constexpr std::int64_t min_step_parts = 4;
// A step is unrolled whole, so this bounds the time to generate it.
constexpr std::int64_t max_step_parts = 64;

int max_parts(const Arithmetic& arithmetic, Isa isa) {
  const int filling_a_load = bytes_of(arithmetic.shape.type) / bytes_of(arithmetic.stored);
  return arithmetic.backward() && info(isa).vector_registers < 32 ? std::min(filling_a_load, 2) : filling_a_load;
}

// A nest seen as a group of consecutive elements, repeated along a run, inside other loops.
struct Grouping {
  std::vector<int> slots{0};
  Loop run;
  std::vector<Loop> outer;

  std::int64_t size() const { return static_cast<std::int64_t>(slots.size()); }
  std::int64_t length() const { return size() * run.count; }
};

// How many of the innermost loops cover consecutive elements.
std::size_t contiguous_loops(const Nest& nest) {
  std::int64_t elements = 1;
  std::size_t count = 0;
  for (; count < nest.loops.size() && nest.loops[count].stride.a == elements; ++count) {
    elements *= nest.loops[count].count;
  }
  return count;
}

Grouping group_loops(const Nest& nest, std::size_t grouped) {
  Grouping grouping;
  for (std::size_t level = 0; level < grouped; ++level) {
    const Loop& loop = nest.loops[level];
    const std::vector<int> inner = std::exchange(grouping.slots, {});
    for (std::int64_t turn = 0; turn < loop.count; ++turn) {
      const bool is_padding = level == 0 && turn >= loop.count - nest.padding;
      for (const int slot : inner) {
        grouping.slots.push_back(is_padding || slot == padding_slot ? padding_slot
                                                                    : slot + static_cast<int>(turn * loop.stride.b));
      }
    }
  }
  const bool has_run = grouped < contiguous_loops(nest);
  grouping.run = has_run ? nest.loops[grouped] : Loop{1, {grouping.size(), 0}};
  grouping.outer.assign(nest.loops.begin() + static_cast<std::ptrdiff_t>(grouped + (has_run ? 1 : 0)),
                        nest.loops.end());
  return grouping;
}

// The fewest groups that fill whole blocks, and whose slopes fill whole vectors.
std::int64_t groups_per_step(const Grouping& grouping, int parts, int lanes) {
  const std::int64_t block = std::int64_t{parts} * lanes;
  std::int64_t groups =
      std::lcm(block / std::gcd(block, grouping.size()), lanes / std::gcd<std::int64_t>(lanes, grouping.run.stride.b));
  while (groups * grouping.size() < min_step_parts * lanes) groups *= 2;
  return groups;
}

Routine pattern_routine(const Nest& nest, const Grouping& grouping, const Arithmetic& arithmetic, Isa isa) {
  const int lanes = arithmetic.lanes();
  int parts = max_parts(arithmetic, isa);
  while (parts > 1 && groups_per_step(grouping, parts, lanes) * grouping.size() > max_step_parts * lanes) parts /= 2;
  const std::int64_t groups = groups_per_step(grouping, parts, lanes);

  Pattern pattern{parts, {}, 0, {}, {}};
  pattern.slots.reserve(static_cast<std::size_t>(groups * grouping.size()));
  for (std::int64_t group = 0; group < std::min(groups, grouping.run.count); ++group) {
    for (const int slot : grouping.slots) {
      pattern.slots.push_back(slot == padding_slot ? slot : slot + static_cast<int>(group * grouping.run.stride.b));
    }
  }
  const Sweep sweep{nest.origin, grouping.outer, grouping.length(), groups * grouping.size(),
                    groups * grouping.run.stride.b};
  return {sweep, std::move(pattern)};
}

// Channels last, or blocked: the same few vectors of slopes serve a whole run.
std::optional<Routine> with_resident_slopes(const Nest& nest, std::size_t grouped, const Arithmetic& arithmetic,
                                            Isa isa) {
  if (grouped >= contiguous_loops(nest) || !broadcasts(nest.loops[grouped])) return std::nullopt;
  const std::int64_t group = nest.loops[grouped].stride.a;
  const std::int64_t period =
      std::lcm<std::int64_t>(std::min(group, max_step_parts * arithmetic.lanes()), arithmetic.lanes());
  const std::int64_t vectors = period / arithmetic.lanes();
  if (vectors >= info(isa).vector_registers || group * nest.loops[grouped].count < 2 * period) return std::nullopt;
  Routine routine = pattern_routine(nest, group_loops(nest, grouped), arithmetic, isa);
  std::get<Pattern>(routine.work).resident_vectors = static_cast<int>(vectors);
  if (spare_registers(routine, arithmetic, isa) < 1) return std::nullopt;
  return routine;
}

// Takes the innermost outer loop `at_once` turns at a time, as the pattern's `together`.
std::vector<Routine> with_runs_together(Routine routine, Loop Pattern::*together, std::int64_t at_once) {
  std::vector<Loop>& loops = routine.sweep.loops;
  const Loop runs = loops.front();
  loops.erase(loops.begin());
  std::vector<Routine> routines;
  const auto add = [&](std::int64_t first, std::int64_t count, std::int64_t turns) {
    if (count == 0 || turns == 0) return;
    Routine& part = routines.emplace_back(routine);
    part.sweep.origin = part.sweep.origin + runs.stride * first;
    if (turns > 1) part.sweep.loops.insert(part.sweep.loops.begin(), {turns, runs.stride * count});
    std::get<Pattern>(part.work).*together = {count, runs.stride};
  };
  const std::int64_t left_over = runs.count % at_once;
  add(0, at_once, runs.count / at_once);
  add(runs.count - left_over, left_over, 1);
  return routines;
}

// Walking runs side by side upsets prefetchers, so it must save much: folding lanes, or a table beyond the first cache.
std::vector<Routine> with_shared_sums(Routine routine, const Grouping& grouping, const Arithmetic& arithmetic,
                                      const Machine& machine) {
  if (grouping.outer.empty() || !broadcasts(grouping.outer.front())) return {std::move(routine)};
  const Loop& runs = grouping.outer.front();
  const bool folds = grouping.size() > grouping.run.stride.b;
  const bool outgrows_cache =
      static_cast<std::size_t>(grouping.length() * bytes_of(arithmetic.shape.type)) > machine.caches.l2 / 8;
  if ((folds || outgrows_cache || runs.count <= max_fused_runs) && runs.stride.a <= max_fused_stride) {
    return with_runs_together(std::move(routine), &Pattern::fused, max_fused_runs);
  }
  if (folds || runs.count < min_chained_runs) return {std::move(routine)};
  // Equal chains for each thread, so that none is cut lengthwise.
  const std::int64_t chains =
      divide_up(runs.count, std::int64_t{max_register_additions} * machine.threads) * machine.threads;
  return with_runs_together(std::move(routine), &Pattern::chained, std::max(runs.count / chains, min_chained_runs / 2));
}

Routine rows_routine(const Nest& nest, const Arithmetic& arithmetic, Isa isa) {
  const std::int64_t row_length = nest.loops.front().count;
  int parts = max_parts(arithmetic, isa);
  while (std::int64_t{parts} * arithmetic.lanes() > row_length) parts /= 2;
  const std::size_t contiguous = contiguous_loops(nest);
  // A batch of images is one run if the slots start again with each.
  const bool cycles = contiguous == 3 && nest.loops.size() == 3 && broadcasts(nest.loops[2]) && nest.origin.b == 0;
  const std::size_t in_run = cycles ? 3 : std::min<std::size_t>(contiguous, 2);
  const Loop& outermost = nest.loops[in_run - 1];
  const Sweep sweep{nest.origin,
                    {nest.loops.begin() + static_cast<std::ptrdiff_t>(in_run), nest.loops.end()},
                    outermost.count * outermost.stride.a,
                    std::int64_t{parts} * arithmetic.lanes(),
                    0};
  return {sweep, Rows{parts, row_length, cycles ? nest.loops[1].count : 0}};
}

}  // namespace

std::int64_t max_group(const Arithmetic& arithmetic) { return std::int64_t{4} * arithmetic.lanes(); }

std::vector<Routine> plan_compute(const Nest& nest, const Arithmetic& arithmetic, const Machine& machine) {
  const std::size_t contiguous = contiguous_loops(nest);
  const bool plain = contiguous > 0 && nest.padding == 0;
  const std::int64_t row = plain ? nest.loops.front().count : 0;
  const bool one_slope_a_row = plain && broadcasts(nest.loops.front());
  if (one_slope_a_row &&
      row >= (contiguous == 1 ? arithmetic.lanes() : std::min(min_row_length, max_group(arithmetic)))) {
    return {rows_routine(nest, arithmetic, machine.isa)};
  }
  if (auto routine = with_resident_slopes(nest, 1, arithmetic, machine.isa)) return {std::move(*routine)};

  std::size_t grouped = nest.padding != 0 ? 1 : 0;
  if (one_slope_a_row || row < arithmetic.lanes()) {
    while (grouped + 1 < contiguous && nest.loops[grouped + 1].stride.a <= max_group(arithmetic)) ++grouped;
  }
  if (auto routine = with_resident_slopes(nest, grouped, arithmetic, machine.isa)) return {std::move(*routine)};
  const Grouping grouping = group_loops(nest, grouped);
  Routine routine = pattern_routine(nest, grouping, arithmetic, machine.isa);
  if (arithmetic.backward()) return with_shared_sums(std::move(routine), grouping, arithmetic, machine);
  return {std::move(routine)};
}

std::int64_t worthwhile_repeats(const Nest& nest, const Arithmetic& arithmetic, const Machine& machine) {
  if (nest.loops.size() != 2 || contiguous_loops(nest) != 2 || nest.padding != 0 || !broadcasts(nest.loops[1])) {
    return 1;
  }
  if (with_resident_slopes(nest, 1, arithmetic, machine.isa)) return 1;
  // Slopes and sums must outlast the tensors flowing past them in the first cache; that matters more than alignment.
  const std::int64_t max_table_bytes = (10 << 10) / (arithmetic.backward() ? 2 : 1);
  const std::int64_t least_unit = std::min(arithmetic.lanes(), 16 / bytes_of(arithmetic.stored));
  constexpr std::int64_t min_uses = 4;
  const std::int64_t row = nest.loops[0].count;
  const std::int64_t min_row = 2 * min_step_parts * arithmetic.lanes();
  for (std::int64_t unit = std::int64_t{max_parts(arithmetic, machine.isa)} * arithmetic.lanes(); unit >= least_unit;
       unit /= 2) {
    std::int64_t repeats = unit / std::gcd(unit, row);
    while (repeats * row < min_row) repeats *= 2;
    const bool fits = repeats <= max_repeats && repeats * row * bytes_of(arithmetic.shape.type) <= max_table_bytes;
    if (fits && repeats * min_uses <= nest.loops[1].count) return repeats;
  }
  return 1;
}

}  // namespace benchjit::prelu
