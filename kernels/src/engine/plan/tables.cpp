#include "engine/plan/tables.hpp"

#include <algorithm>
#include <utility>

#include "engine/core/team.hpp"
#include "engine/plan/placement.hpp"
#include "engine/plan/transfers.hpp"

namespace benchjit::engine {

namespace {

bool is_chained(const Routine& routine) {
  const auto* pattern = std::get_if<Pattern>(&routine.work);
  return pattern != nullptr && pattern->chained.count > 1;
}

// The most times that a routine adds to the total in any one slot.
std::int64_t visits_per_slot(const Routine& routine, const Fit& fit) {
  const Walk& walk = routine.walk;
  std::int64_t visits = 1;
  for (const Loop& loop : walk.loops) visits *= broadcasts(loop) ? loop.count : 1;
  if (const auto* rows = std::get_if<Rows>(&routine.work)) {
    return visits * (rows->row_length / fit.span(rows->accumulators) + 2);
  }
  const auto& pattern = std::get<Pattern>(routine.work);
  if (pattern.resident_vectors != 0) {
    const std::int64_t stretches_per_visit = fit.span(pattern.accumulators) / walk.stretch;
    return visits * (walk.length / (stretches_per_visit * walk.stretch) + 2);
  }
  return visits * (walk.following.b == 0 ? divide_up(walk.length, walk.stretch) : 1);
}

// The axes of a table in which each row is stored `repeats.count` times.
Axes repeated_axes(const TensorDesc& table, const Repeats& repeats) {
  Axes axes = axes_of(table);
  for (Axis& axis : axes) axis.stride.a *= axis.stride.a >= repeats.row ? repeats.count : 1;
  return axes;
}

// The source and the target of a copy. One of them is a table with repeats, or has a copy in each thread's slab.
struct Ends {
  Binding from;
  Axes from_axes;
  View to;
  Axes to_axes;
};

void add_transfer_stage(Planning& planning, const Table& table, Ends ends, const Loop& copies,
                        const Straight& straight) {
  const OperandId from = ends.from.operand;
  const OperandId to = planning.computation().temporary(table.tensor);
  const Step step{to, table.tensor.type, [=](Chunk& chunk) { chunk.store(to, chunk.load(from)); }};
  const Dims& dims = table.tensor.dims;
  std::vector<Nest> nests = element_nests(common_axes(ends.to_axes, ends.from_axes, dims).value(), dims);
  for (Nest& nest : nests) {
    if (copies.count > 1) nest.loops.insert(nest.loops.begin() + (nest.loops.empty() ? 0 : 1), copies);
  }
  ends.from.use = Use::input;
  ends.from.reach = Reach::followed;
  std::vector<Routine> routines =
      plan_transfer(planning, step, {ends.from, Binding{to, Use::result, Reach::dense, ends.to}}, nests, straight);
  const Sharing sharing = planning.sharing_of(effort_of(routines.front(), table.slots()));
  planning.add_stage(std::move(routines), sharing);
}

}  // namespace

bool is_worth_preparing(const TensorDesc& input, const Dims& walked, const Machine& machine) {
  const bool is_shared = shares_for(product(walked) * usual_element_cost, machine.threads) > 1;
  return elements_of(input) * (is_shared ? min_uses_to_prepare_for_threads : min_uses_to_prepare) <= product(walked);
}

void bring_in_slotted(Planning& planning, Binding& input, const Table& table) {
  // The copy that makes the repeats can convert the type too, so no separate converted copy is needed.
  if (table.repeats.count > 1 && same_offsets(planning.tensor(input.operand), table.tensor)) input.stand_in.reset();
  bring_in(planning, input);
  if (table.repeats.count == 1) return;

  const View repeated = planning.allocate(table.slots(), table.tensor.type);
  add_transfer_stage(planning, table,
                     {input, axes_of(table.tensor), repeated, repeated_axes(table.tensor, table.repeats)},
                     {table.repeats.count, {table.repeats.row, 0}}, {});
  input.view = repeated;
  input.prepare = nullptr;
}

TallyChoice tally_for(std::span<const Routine> routines, const Table& table, const Fit& fit) {
  const bool chained = std::ranges::any_of(routines, is_chained);
  std::int64_t visits = 0;
  for (const Routine& routine : routines) visits += visits_per_slot(routine, fit);
  // Several routines add to the same slot if they were made by cutting a broadcast dimension.
  const bool routines_meet = routines.size() != element_nests(axes_of(table.tensor), table.tensor.dims).size();
  if (std::cmp_equal(visits, routines.size()) && !routines_meet && !chained && table.repeats.count == 1) {
    return {Tally::assign, false};
  }
  return {visits > max_table_additions ? Tally::compensated : Tally::combine, chained};
}

Routine bind_total_in_slab(const Planning& planning, Binding& total, const Table& table, TallyChoice choice,
                           std::int64_t& slab_bytes) {
  const DataType type = table.tensor.type;
  const auto take_table = [&] {
    return View{slab_buffer, std::exchange(slab_bytes, slab_bytes + table_bytes(table.slots(), type)), type};
  };
  Totalling& totalling = total.totalling;
  totalling.tally = totalling.combine == emit::Binary::add ? choice.tally : Tally::combine;
  total.view = take_table();
  if (totalling.tally == Tally::compensated) totalling.carries = take_table();
  if (choice.has_recent_table) totalling.recent = take_table();
  const std::int64_t elements = (slab_bytes - total.view.byte_offset) / bytes_of(type);
  return plan_fill(planning, elements, {total.view, neutral_term(totalling.combine, type)});
}

std::vector<Routine> bind_total(Planning& planning, Binding& total, const Table& table, TallyChoice choice,
                                Sharing& sharing) {
  if (choice.tally == Tally::assign) {
    choose_place(planning, total, table.tensor, {.padding = true});
    bring_in(planning, total);
    return {};
  }
  // Each thread clears and later adds up a table of its own. Use few enough threads that this stays small beside each
  // one's part of the tensor.
  sharing.shares = static_cast<int>(
      std::clamp<std::int64_t>(table.served / (2 * table.slots()), 1, std::min(sharing.shares, max_slabs)));
  std::int64_t slab_bytes = 0;
  const Routine beginning = bind_total_in_slab(planning, total, table, choice, slab_bytes);
  sharing.slabs = planning.allocate_slabs(slab_bytes, sharing.shares);
  return {beginning};
}

void finish_total(Planning& planning, Binding total, const Table& table, const Sharing& sharing) {
  if (total.view.buffer == slab_buffer) {
    planning.note_handing_over(table_bytes(table.slots(), table.tensor.type) * sharing.shares);
    Binding slabs = total;
    slabs.view = {scratch_buffer, sharing.slabs.byte_offset + total.view.byte_offset, total.view.type};
    Straight straight{.combine = total.totalling.combine};
    if (table.repeats.count > 1) straight.folds.push_back({table.repeats.count, {0, table.repeats.row}});
    if (sharing.shares > 1)
      straight.folds.push_back({sharing.shares, {0, sharing.slabs.bytes / bytes_of(slabs.view.type)}});

    const TensorDesc& own = planning.tensor(total.operand);
    if (straight.folds.empty() && !planning.is_argument(total.operand) && own.type == table.tensor.type &&
        same_places(own, table.tensor)) {
      return planning.place(total.operand, slabs.view);
    }
    choose_place(planning, total, table.tensor, {});
    bring_in(planning, total);
    add_transfer_stage(planning, table,
                       {slabs, repeated_axes(table.tensor, table.repeats), total.view, axes_of(table.tensor)}, {},
                       straight);
  }
  take_out(planning, total);
}

}  // namespace benchjit::engine
