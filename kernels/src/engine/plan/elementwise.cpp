// Plans a step in the order of its walked tensor.
#include <algorithm>
#include <set>
#include <utility>

#include "engine/plan/calls.hpp"
#include "engine/plan/dry_run.hpp"
#include "engine/plan/methods.hpp"
#include "engine/plan/placement.hpp"
#include "engine/plan/steps.hpp"
#include "engine/plan/streaming.hpp"
#include "engine/plan/tables.hpp"
#include "engine/plan/transfers.hpp"

namespace benchjit::engine {

namespace {

// The tensor for which slots are numbered. That is the step's total if it has one. Otherwise it is the broadcast input
// that would cut the run shortest if it had no slots.
TensorDesc slotted_tensor(const Planning& planning, const TensorDesc& walked, const std::vector<Binding>& bindings) {
  const Axes axes = axes_of(walked);
  TensorDesc chosen{Dims(walked.dims.size(), 1), walked.type, {walked.layout.order, {}}};
  auto shortest = axes.end();
  for (const Binding& binding : bindings) {
    const TensorDesc& tensor = planning.tensor(binding.operand);
    if (binding.use == Use::total) return tensor;
    if (tensor.dims == walked.dims || product(tensor.dims) == 1) continue;
    const auto change = std::ranges::adjacent_find(axes, std::not_equal_to(),
                                                   [&](const Axis& axis) { return tensor.dims[axis.dim] == 1; });
    if (change >= shortest) continue;
    shortest = change;
    chosen = tensor;
  }
  return chosen;
}

// Gives an operand its reach, and a stand-in and a track if it needs them. A total is placed later, once the method is
// known.
void place(Planning& planning, Binding& binding, const TensorDesc& walked, Slots& slots, bool may_gather) {
  const Dims& dims = planning.tensor(binding.operand).dims;
  if (binding.use == Use::total || (dims != walked.dims && product(dims) == 1)) {
    binding.reach = binding.use == Use::total ? Reach::slotted : Reach::scalar;
    return;
  }
  if (dims == walked.dims) {
    choose_place(planning, binding, walked, {.padding = true});
  } else {
    const bool fits_slots = dims == slots.table.dims;
    const TensorDesc wanted = fits_slots ? slots.table : reduced_to(walked, dims, walked.type);
    binding.reach = fits_slots ? Reach::slotted : best_reach(slots.of_walked, walked.dims, wanted, may_gather);
    choose_place(planning, binding, wanted, {.ready = is_worth_preparing(wanted, walked.dims, planning.machine())});
  }
  follow(planning, binding, slots.of_walked, walked);
}

// Whether the step maps one dense input of bytes to one result of bytes, in at least twice the instructions of a table
// look-up.
bool pays_to_tabulate(const Arithmetic& arithmetic, emit::ByteDomain domain, Isa isa) {
  std::multiset<std::pair<Use, int>> dense;
  for (const Binding& binding : arithmetic.bindings) {
    if (binding.reach == Reach::dense) dense.emplace(binding.use, bytes_of(binding.view.type));
  }
  const Fit& fit = arithmetic.fit;
  if (fit.has_total || dense != decltype(dense){{Use::input, 1}, {Use::result, 1}}) return false;
  const int formula_instructions = fit.instructions() * info(isa).integer_bytes / fit.lanes();
  return formula_instructions >= 2 * look_up_instructions(isa, domain);
}

bool is_look_up(const Routine& routine) { return std::holds_alternative<LookUp>(routine.work); }

// Look-ups run the formula only to fill their tables, so they are far less work than it would be.
std::int64_t look_up_effort(const std::vector<Routine>& routines, const Arithmetic& arithmetic, Isa isa) {
  const emit::ByteDomain domain = arithmetic.fit.tabulates.value();
  const std::int64_t filling = emit::entry_count(domain) * element_cost(arithmetic);
  const std::int64_t each =
      element_cost(look_up_instructions(isa, domain) * usual_instruction_bytes, info(isa).integer_bytes);
  std::int64_t effort = 0;
  for (const Routine& routine : routines) effort += routine.walk.runs() * (filling + routine.walk.length * each);
  return effort;
}

// The walked tensor as nests of loops.
struct Cover {
  std::vector<Nest> nests;
  Innermost innermost;
  Repeats repeats{};
};

Cover cover_of(const TensorDesc& walked, const Slots& slots, const Fit& fit, const Machine& machine) {
  const bool short_innermost = !slots.of_walked.empty() && slots.of_walked.front().size <= max_group(fit);
  // An operand with a track has strides of its own, so it may have no padding to read, and its slots can't be repeated.
  const bool is_tracked = has_tracks(slots.of_walked);
  const Innermost innermost = short_innermost && !is_tracked ? Innermost::whole : Innermost::split;
  Cover cover{element_nests(slots.of_walked, walked.dims, innermost), innermost};
  if (!is_tracked && cover.nests.size() == 1 && elements_of(slots.table) == product(slots.table.dims)) {
    cover.repeats = worthwhile_repeats(cover.nests.front(), fit, machine);
  }
  if (cover.repeats.count > 1) cover.nests = with_repeats(cover.nests.front(), cover.repeats);
  return cover;
}

void equip(Routine& routine, const std::shared_ptr<const Arithmetic>& arithmetic, const TensorDesc& walked,
           const Machine& machine) {
  const Fit& fit = arithmetic->fit;
  const auto* pattern = std::get_if<Pattern>(&routine.work);
  int around = emit::byte_table_registers;
  if (pattern != nullptr) around = registers_around(*pattern, fit);
  if (const auto* rows = std::get_if<Rows>(&routine.work)) around = registers_around(*rows, fit);
  Stores stores{{}, fit.shape.bytes, !is_view(walked) || routine.walk.length >= min_streamed_row};
  if (pattern != nullptr) stores.strides = {pattern->abreast.stride, pattern->chained.stride};
  routine.arithmetic = arithmetic;
  routine.registers = fit.vectors + around;
  routine.streaming = streaming_for(arithmetic->bindings, elements_of(walked), routine.walk, stores, machine);
}

std::string_view method_name(const Routine& routine, const Fit& fit) {
  if (is_look_up(routine)) return "table";
  if (fit.slotted_inputs == 0 && !fit.has_total) return "flat";
  const auto* pattern = std::get_if<Pattern>(&routine.work);
  if (pattern == nullptr) return "rows";
  return pattern->resident_vectors != 0 ? "resident" : "pattern";
}

}  // namespace

std::string_view plan_elementwise(Planning& planning, const Step& step, std::vector<Binding> bindings) {
  const Machine& machine = planning.machine();
  TensorDesc walked = planning.tensor(step.walked);
  walked.type = step.computed;
  const std::int64_t elements = elements_of(walked);
  Slots slots = number_slots(walked, slotted_tensor(planning, walked, bindings), step.computed);
  // Gathering joins short rows into one vector, so there must be no padding or gaps between them.
  const bool may_gather = elements == product(walked.dims) && std::ranges::none_of(bindings, [&](const Binding& each) {
                            return each.use == Use::total || is_view(planning.tensor(each.operand));
                          });
  for (Binding& binding : bindings) {
    place(planning, binding, walked, slots, may_gather);
    if (binding.reach != Reach::slotted) bring_in(planning, binding);
  }

  Arithmetic arithmetic = fit_formula(planning, step, std::move(bindings), is_slotted_or_scalar, most_registers_around);
  if (pays_to_tabulate(arithmetic, step.changes, machine.isa)) arithmetic.fit.tabulates = step.changes;
  const Fit fit = arithmetic.fit;
  const Cover cover = cover_of(walked, slots, fit, machine);
  Sharing sharing = planning.sharing_of(elements * element_cost(arithmetic));
  Machine team = machine;
  team.threads = sharing.shares;
  std::vector<Routine> computing;
  for (const Nest& nest : cover.nests) append(computing, choose_method(nest, fit, team));
  if (std::ranges::all_of(computing, is_look_up))
    sharing = planning.sharing_of(look_up_effort(computing, arithmetic, machine.isa));
  const std::string_view method = method_name(computing.front(), fit);

  const Table table{slots.table, cover.repeats, product(walked.dims)};
  std::vector<Routine> routines;
  for (Binding& binding : arithmetic.bindings) {
    if (binding.use == Use::total) {
      routines = bind_total(planning, binding, table, tally_for(computing, table, fit), sharing);
    } else if (binding.reach == Reach::slotted) {
      bring_in_slotted(planning, binding, table);
    }
  }

  const auto shared = std::make_shared<const Arithmetic>(std::move(arithmetic));
  for (Routine& routine : computing) {
    equip(routine, shared, walked, machine);
    routine.moves_string = step.copies && suits_string_move(routine, team);
  }
  append(routines, std::move(computing));
  for (const Binding& binding : shared->bindings) {
    if (binding.use != Use::result || binding.stand_in) continue;
    append(routines, plan_zero_padding(planning, binding.operand, slots.of_walked, cover.innermost));
  }
  planning.add_stage(std::move(routines), sharing);

  for (const Binding& binding : shared->bindings) {
    if (binding.use == Use::total) finish_total(planning, binding, table, sharing);
    if (binding.use == Use::result && binding.stand_in) take_out(planning, binding);
  }
  return method;
}

}  // namespace benchjit::engine
