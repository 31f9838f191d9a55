#include "engine/plan/methods.hpp"

#include <algorithm>
#include <bit>
#include <numeric>
#include <optional>
#include <utility>

#include "engine/plan/streaming.hpp"

namespace benchjit::engine {
namespace {

// A nest seen as a group of consecutive elements, repeated along a run, inside other loops.
struct Grouping {
  std::vector<int> slots{0};
  Loop run;
  std::vector<Loop> outer;

  std::int64_t size() const { return static_cast<std::int64_t>(slots.size()); }
  std::int64_t length() const { return size() * run.count; }
};

// How many of the innermost loops cover consecutive elements, with no operand drifting.
std::size_t contiguous_loops(const Nest& nest) {
  std::int64_t elements = 1;
  std::size_t count = 0;
  for (; count < nest.loops.size() && nest.loops[count].stride.a == elements && !nest.loops[count].stride.drifts();
       ++count) {
    elements *= nest.loops[count].count;
  }
  return count;
}

// Makes the innermost `grouped` loops the group. The next loop is the run, if it is among the first `contiguous`.
Grouping group_loops(const Nest& nest, std::size_t grouped, std::size_t contiguous) {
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
  const bool has_run = grouped < contiguous;
  grouping.run = has_run ? nest.loops[grouped] : Loop{1, {grouping.size(), 0}};
  grouping.outer.assign(nest.loops.begin() + static_cast<std::ptrdiff_t>(grouped + (has_run ? 1 : 0)),
                        nest.loops.end());
  return grouping;
}

// The fewest groups that fill whole chunks, and whose slots fill whole vectors.
std::int64_t groups_per_stretch(const Grouping& grouping, int parts, int lanes) {
  const std::int64_t chunk = std::int64_t{parts} * lanes;
  std::int64_t groups =
      std::lcm(chunk / std::gcd(chunk, grouping.size()), lanes / std::gcd<std::int64_t>(lanes, grouping.run.stride.b));
  while (groups * grouping.size() < min_stretch_parts * lanes) groups *= 2;
  return groups;
}

Routine pattern_routine(const Nest& nest, const Grouping& grouping, const Fit& fit) {
  const int lanes = fit.lanes();
  int parts = fit.parts;
  while (parts > 1 && grouping.run.count > 1 &&
         groups_per_stretch(grouping, parts, lanes) * grouping.size() > max_stretch_parts * lanes)
    parts /= 2;
  const std::int64_t groups = groups_per_stretch(grouping, parts, lanes);

  Pattern pattern{parts, {}, nest.loops};
  pattern.slots.reserve(static_cast<std::size_t>(groups * grouping.size()));
  for (std::int64_t group = 0; group < std::min(groups, grouping.run.count); ++group) {
    for (const int slot : grouping.slots) {
      pattern.slots.push_back(slot == padding_slot ? slot : slot + static_cast<int>(group * grouping.run.stride.b));
    }
  }
  const Position following = Position{0, grouping.run.stride.b, grouping.run.stride.drift} * groups;
  return {{nest.origin, grouping.outer, grouping.length(), groups * grouping.size(), following}, std::move(pattern)};
}

// A Pattern that keeps its slots in registers, if the same few vectors of them serve a whole run, as in channels-last
// and blocked layouts.
std::optional<Routine> with_resident_slots(const Nest& nest, std::size_t grouped, const Fit& fit,
                                           const Machine& machine) {
  if (!fit.holds || grouped >= contiguous_loops(nest) || !broadcasts(nest.loops[grouped])) return std::nullopt;
  const std::int64_t group = nest.loops[grouped].stride.a;
  const std::int64_t period = std::lcm<std::int64_t>(std::min(group, max_stretch_parts * fit.lanes()), fit.lanes());
  const std::int64_t vectors = period / fit.lanes();
  if (vectors >= machine.registers() || group * nest.loops[grouped].count < 2 * period) return std::nullopt;
  Routine routine = pattern_routine(nest, group_loops(nest, grouped, grouped + 1), fit);
  auto& pattern = std::get<Pattern>(routine.work);
  pattern.resident_vectors = static_cast<int>(vectors);
  pattern.accumulators = static_cast<int>(fit.accumulators % vectors == 0 ? fit.accumulators : vectors);
  if (fit.vectors + registers_around(pattern, fit) >= machine.registers()) return std::nullopt;
  return routine;
}

// Takes the loop just around the run `at_once` turns at a time. `together` is Pattern::abreast or Pattern::chained.
std::vector<Routine> with_runs_together(Routine routine, Loop Pattern::*together, std::int64_t at_once) {
  std::vector<Loop>& loops = routine.walk.loops;
  const Loop runs = loops.front();
  loops.erase(loops.begin());
  std::vector<Routine> routines;
  const auto add = [&](std::int64_t first, std::int64_t count, std::int64_t turns) {
    if (count == 0 || turns == 0) return;
    Routine& part = routines.emplace_back(routine);
    part.walk.origin = part.walk.origin + runs.stride * first;
    if (turns > 1) part.walk.loops.insert(part.walk.loops.begin(), {turns, runs.stride * count});
    std::get<Pattern>(part.work).*together = {count, runs.stride};
  };
  const std::int64_t left_over = runs.count % at_once;
  add(0, at_once, runs.count / at_once);
  add(runs.count - left_over, left_over, 1);
  return routines;
}

// Whether runs side by side would be slowed by their stores. On CPUs with AVX-512 they hardly are.
bool stores_stall_abreast(const Grouping& grouping, const Fit& fit, const Machine& machine) {
  if (fit.streams == 1 || machine.has_wide_cpu) return false;
  const Loop& runs = grouping.outer.front();
  // Each run's load would wait for the last run's store, to the same place in another page. Conversions hide that wait.
  if (fit.narrowest_bytes >= 4 && runs.count > 2 && sets_reached(runs.stride.a * fit.narrowest_bytes) <= 2) return true;
  // Stores that bypass the caches would leave several lines half written. Doing without a table of totals is worth
  // that.
  const std::int64_t bytes = grouping.length() * turns_of(grouping.outer) * fit.narrowest_bytes;
  const bool needs_no_table = fit.has_total && runs.count <= max_runs_abreast;
  return !needs_no_table && crowds_last_cache((fit.streams - 1) * bytes, bytes, machine);
}

// Takes runs that have the same slots together, where that pays. Walking them side by side upsets the prefetchers, so
// it must save a lot: combining the lanes that share a slot, or passes over a table that doesn't fit L1.
std::vector<Routine> with_shared_slots(Routine routine, const Grouping& grouping, const Fit& fit,
                                       const Machine& machine) {
  if (grouping.outer.empty() || !broadcasts(grouping.outer.front()) || grouping.outer.front().stride.drifts())
    return {std::move(routine)};
  const Loop& runs = grouping.outer.front();
  const bool may_be_abreast = runs.stride.a <= max_abreast_stride && !stores_stall_abreast(grouping, fit, machine);
  // Taken one by one, each short run would wait for the previous one's store to the table of totals. And a few runs of
  // any length need no table if they are all taken together. Many runs side by side suit only a lone stream of reads.
  const std::int64_t most = divide_up(runs.count, divide_up(runs.count, max_register_additions));
  const bool are_close =
      (fit.streams == 1 || runs.count < min_chained_runs) && most * fit.streams * runs.stride.a <= max_elements_abreast;
  const std::int64_t few = fit.streams == 1 ? 2 * max_runs_abreast : max_runs_abreast;
  if (fit.has_total && may_be_abreast && (are_close || runs.count <= few))
    return with_runs_together(std::move(routine), &Pattern::abreast, most);
  const bool folds = grouping.size() > grouping.run.stride.b;
  const std::int64_t lane_bytes = bytes_of(fit.shape.type);
  const bool has_long_table = 2 * grouping.length() * lane_bytes > max_reread_bytes;
  const std::int64_t input_bytes = grouping.run.count * grouping.run.stride.b * fit.slotted_inputs * lane_bytes;
  const std::int64_t stream_bytes = grouping.length() * fit.streams * fit.narrowest_bytes;
  const bool rereads = input_bytes + std::min(stream_bytes, 2 * input_bytes) > max_reread_bytes;
  const bool pays = fit.has_total ? folds || has_long_table : fit.holds && rereads;
  if (pays && may_be_abreast) return with_runs_together(std::move(routine), &Pattern::abreast, few);
  if (!fit.has_total || folds || runs.count < min_chained_runs) return {std::move(routine)};
  // Each thread gets the same number of chains of runs, so that no chain is split between threads.
  const std::int64_t chains =
      divide_up(runs.count, std::int64_t{max_register_additions} * machine.threads) * machine.threads;
  return with_runs_together(std::move(routine), &Pattern::chained, std::max(runs.count / chains, min_chained_runs / 2));
}

Routine rows_routine(const Nest& nest, const Fit& fit) {
  const std::int64_t row_length = nest.loops.front().count;
  int parts = fit.parts;
  while (std::int64_t{parts} * fit.lanes() > row_length) parts /= 2;
  const std::size_t in_run = std::min<std::size_t>(contiguous_loops(nest), 2);
  const Loop& outermost = nest.loops[in_run - 1];
  const Walk walk{nest.origin,
                  {nest.loops.begin() + static_cast<std::ptrdiff_t>(in_run), nest.loops.end()},
                  outermost.count * outermost.stride.a,
                  std::int64_t{parts} * fit.lanes()};
  // Short rows need fewer accumulators, since the CPU overlaps one row's additions with the next's.
  const auto accumulators = static_cast<int>(
      std::clamp<std::uint64_t>(std::bit_floor(static_cast<std::uint64_t>(row_length / (4L * fit.lanes()))), 1,
                                static_cast<std::uint64_t>(fit.accumulators)));
  const bool unrolls = fit.code_bytes <= max_unrolled_code_bytes && row_length >= 2 * min_stretch_parts * fit.lanes();
  const int unrolled = unrolls ? std::max(1, static_cast<int>(min_stretch_parts) / parts) : 1;
  return {walk, Rows{parts, row_length, accumulators, unrolled}};
}

}  // namespace

// The chunk in which a row ends blends each slotted input with the next row's, and keeps its terms apart.
int registers_around(const Rows& rows, const Fit& fit) {
  const int held = fit.holds ? fit.slotted_inputs * rows.parts : 0;
  return held + std::min(fit.slotted_inputs, 1) + (fit.has_total ? rows.accumulators + rows.parts : 0);
}

int registers_around(const Pattern& pattern, const Fit& fit) {
  if (pattern.resident_vectors != 0) {
    return fit.slotted_inputs * (pattern.resident_vectors - 1) + (fit.has_total ? pattern.accumulators + 1 : 0);
  }
  constexpr int unfinished_totals = 4;
  const int gathering = fit.holds ? fit.slotted_inputs * (pattern.parts - 1) : std::min(fit.slotted_inputs, 1);
  return gathering + (fit.gathers ? 1 : 0) +
         (fit.has_total ? pattern.parts + unfinished_totals : std::min(fit.slotted_inputs, 1));
}

int most_registers_around(const Fit& fit) {
  return std::max(registers_around(Rows{fit.parts, 0, fit.accumulators, 1}, fit),
                  registers_around(Pattern{fit.parts, {}}, fit));
}

std::int64_t max_group(const Fit& fit) { return std::int64_t{4} * fit.lanes(); }

std::vector<Routine> choose_method(const Nest& nest, const Fit& fit, const Machine& machine) {
  if (fit.gathers) {
    // The loops that are joined into one run. Only gathered inputs drift in them.
    const auto joined = static_cast<std::size_t>(
        std::ranges::count_if(nest.loops, [](const Loop& loop) { return loop.stride.a < min_cut_run; }));
    return {pattern_routine(nest, group_loops(nest, joined - 1, joined), fit)};
  }
  const std::size_t contiguous = contiguous_loops(nest);
  const bool plain = contiguous > 0 && nest.padding == 0;
  const std::int64_t row = plain ? nest.loops.front().count : 0;
  const bool one_slot_a_row = plain && broadcasts(nest.loops.front());
  if (one_slot_a_row && fit.tabulates && row >= min_uses_of_entry * emit::entry_count(*fit.tabulates)) {
    const std::int64_t stretch = 2L * info(machine.isa).integer_bytes;
    return {{Walk{nest.origin, {nest.loops.begin() + 1, nest.loops.end()}, row, stretch}, LookUp{*fit.tabulates}}};
  }
  // A short row between gaps is unrolled whole, which leaves one tight loop over the rows.
  if (one_slot_a_row && contiguous == 1 && nest.loops.size() > 1 && !fit.has_total && row <= 2 * max_group(fit)) {
    return {pattern_routine(nest, group_loops(nest, 1, 1), fit)};
  }
  if (one_slot_a_row && row >= (contiguous == 1 ? fit.lanes() : std::min(min_row_length, max_group(fit)))) {
    return {rows_routine(nest, fit)};
  }
  if (auto routine = with_resident_slots(nest, 1, fit, machine)) return {std::move(*routine)};

  std::size_t grouped = nest.padding != 0 ? 1 : 0;
  if (one_slot_a_row || row < fit.lanes()) {
    while (grouped + 1 < contiguous && nest.loops[grouped + 1].stride.a <= max_group(fit)) ++grouped;
  }
  if (auto routine = with_resident_slots(nest, grouped, fit, machine)) return {std::move(*routine)};
  const Grouping grouping = group_loops(nest, grouped, contiguous);
  Routine routine = pattern_routine(nest, grouping, fit);
  return with_shared_slots(std::move(routine), grouping, fit, machine);
}

Repeats worthwhile_repeats(const Nest& nest, const Fit& fit, const Machine& machine) {
  if (contiguous_loops(nest) < 2 || nest.padding != 0 || !broadcasts(nest.loops[1])) return {};
  if (with_resident_slots(nest, 1, fit, machine)) return {};
  const std::int64_t max_table_bytes = max_repeated_bytes / std::max(fit.slotted_inputs + (fit.has_total ? 1 : 0), 1);
  const std::int64_t least_unit = std::min(fit.lanes(), 16 / fit.narrowest_bytes);
  // With further outer loops the table of slots may be large, and repeating it costs a pass of its own.
  const std::int64_t min_uses = nest.loops.size() == 2 ? 4 : 16;
  const std::int64_t row = nest.loops[0].count;
  const std::int64_t min_row = 2 * min_stretch_parts * fit.lanes();
  for (std::int64_t unit = std::int64_t{fit.parts} * fit.lanes(); unit >= least_unit; unit /= 2) {
    std::int64_t count = unit / std::gcd(unit, row);
    while (count * row < min_row) count *= 2;
    const bool fits = count <= max_repeats && count * row * bytes_of(fit.shape.type) <= max_table_bytes;
    if (fits && count * min_uses <= nest.loops[1].count) return {row, count};
  }
  return {};
}

std::vector<Nest> with_repeats(const Nest& nest, const Repeats& repeats) {
  const std::int64_t long_row = repeats.row * repeats.count;
  const std::int64_t long_rows = nest.loops[1].count / repeats.count;
  const std::int64_t left_over = nest.loops[1].count % repeats.count * repeats.row;
  const Position both{1, 1};

  std::vector<Nest> nests(left_over == 0 ? 1 : 2);
  nests[0].loops = {Loop{long_row, both}, Loop{long_rows, {long_row, 0}}};
  if (left_over != 0) {
    nests[1].origin.a = long_row * long_rows;
    nests[1].loops = {Loop{left_over, both}};
  }
  for (auto outer = nest.loops.begin() + 2; outer != nest.loops.end(); ++outer) {
    for (Nest& part : nests) part.loops.push_back({outer->count, {outer->stride.a, outer->stride.b * repeats.count}});
  }
  return nests;
}

}  // namespace benchjit::engine
