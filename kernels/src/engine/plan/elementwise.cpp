#include "engine/plan/elementwise.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "engine/core/team.hpp"
#include "engine/plan/budget.hpp"
#include "engine/plan/calls.hpp"
#include "engine/plan/dry_run.hpp"
#include "engine/plan/methods.hpp"
#include "engine/plan/slots.hpp"
#include "engine/plan/steps.hpp"
#include "engine/plan/streaming.hpp"
#include "engine/plan/tables.hpp"
#include "engine/plan/transfers.hpp"

namespace benchjit::engine {

namespace {

// Sets each binding's reach, and returns what the slots must tell apart: see number_slots.
//
// A total decides the slots. Without one the first broadcast input does, and later ones may widen them while the table
// stays small. An input that the slots can't serve is written out in full.
TensorDesc assign_reaches(const Planning& planning, const TensorDesc& walked, std::vector<Binding>& bindings) {
  std::optional<TensorDesc> varying;
  const auto total = std::ranges::find(bindings, Use::total, &Binding::use);
  if (total != bindings.end()) {
    total->reach = Reach::slotted;
    varying = planning.tensor(total->operand);
  }
  for (Binding& binding : bindings) {
    const TensorDesc& tensor = planning.tensor(binding.operand);
    if (binding.use != Use::input || tensor.dims == walked.dims) continue;
    if (product(tensor.dims) == 1) {
      binding.reach = Reach::scalar;
      continue;
    }
    if (!varying) varying = tensor;
    Dims widened = varying->dims;
    std::ranges::transform(widened, tensor.dims, widened.begin(), [](auto a, auto b) { return std::max(a, b); });
    const bool may_widen = total == bindings.end() && 2 * product(widened) <= product(walked.dims);
    if (widened != varying->dims && !may_widen) continue;
    varying->dims = widened;
    binding.reach = Reach::slotted;
  }
  return varying.value_or(TensorDesc{Dims(walked.dims.size(), 1), walked.type, {walked.layout.order, {}}});
}

// Whether the step is from one dense input of bytes to one result of bytes, and takes much longer than looking up.
bool pays_to_tabulate(const Arithmetic& arithmetic, emit::ByteDomain domain, Isa isa) {
  int dense_bytes = 0;
  for (const Binding& binding : arithmetic.bindings) {
    if (binding.reach == Reach::dense) dense_bytes += bytes_of(binding.view.type);
  }
  const Fit& fit = arithmetic.fit;
  const auto dense = std::ranges::count(arithmetic.bindings, Reach::dense, &Binding::reach);
  if (fit.has_total || dense != 2 || dense_bytes != 2 ||
      std::ranges::count(arithmetic.bindings, Use::result, &Binding::use) != 1)
    return false;
  constexpr int instruction_bytes = 6;
  const int formula_instructions = fit.code_bytes * info(isa).integer_bytes / fit.lanes() / instruction_bytes;
  return formula_instructions >= 2 * look_up_instructions(isa, domain);
}

// The walked tensor as nests of loops.
struct Cover {
  std::vector<Nest> nests;
  Innermost innermost;
  Repeats repeats{};
};

Cover cover_of(const TensorDesc& walked, const Slots& slots, const Fit& fit, const Machine& machine) {
  const bool short_innermost = !slots.of_walked.empty() && slots.of_walked.front().size <= max_group(fit);
  const Innermost innermost = short_innermost ? Innermost::whole : Innermost::split;
  Cover cover{element_nests(slots.of_walked, walked.dims, innermost), innermost};
  if (cover.nests.size() == 1 && elements_of(slots.table) == product(slots.table.dims)) {
    cover.repeats = worthwhile_repeats(cover.nests.front(), fit, machine);
  }
  if (cover.repeats.count > 1) cover.nests = with_repeats(cover.nests.front(), cover.repeats);
  return cover;
}

// Whole blocks and the padded one alternate in memory, image by image. Taking them in that order keeps prefetchers on
// course, where an image is long enough to pay for a call.
int slices_for(const std::vector<Nest>& nests, int shares) {
  constexpr std::int64_t min_image_elements = 8192;
  constexpr std::int64_t max_images = 256;
  if (nests.size() != 2 || nests[0].loops.empty() || nests[1].loops.empty()) return 1;
  const Loop& images = nests[0].loops.back();
  if (images.count != nests[1].loops.back().count || images.stride.a != nests[1].loops.back().stride.a) return 1;
  if (images.stride.a < min_image_elements || images.count > max_images) return 1;
  return static_cast<int>(divide_up(images.count, shares));
}

void equip(Routine& routine, const std::shared_ptr<const Arithmetic>& arithmetic, std::int64_t elements,
           const Machine& machine) {
  const Fit& fit = arithmetic->fit;
  const auto* pattern = std::get_if<Pattern>(&routine.work);
  int around = emit::byte_table_registers;
  if (pattern != nullptr) around = registers_around(*pattern, fit);
  if (const auto* rows = std::get_if<Rows>(&routine.work)) around = registers_around(*rows, fit);
  const std::int64_t spacing = pattern != nullptr ? std::gcd(pattern->abreast.stride.a, pattern->chained.stride.a) : 0;
  routine.arithmetic = arithmetic;
  routine.hoisted_constants = hoisted_constants(machine, fit.vectors + around);
  routine.streaming =
      streaming_for(arithmetic->bindings, elements, routine.walk, {spacing, fit.shape.bytes, true}, machine);
}

std::string_view method_name(const Routine& routine, const Fit& fit) {
  if (std::holds_alternative<LookUp>(routine.work)) return "table";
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
  const Slots slots = number_slots(walked, assign_reaches(planning, walked, bindings), step.computed);

  std::vector<std::pair<OperandId, OperandId>> copies_out;
  std::vector<OperandId> padded_results;
  for (Binding& binding : bindings) {
    if (binding.reach == Reach::slotted) continue;
    if (binding.use == Use::result) {
      const std::optional<OperandId> stand_in = bind_output(planning, binding, walked);
      if (stand_in) copies_out.emplace_back(*stand_in, binding.operand);
      if (!stand_in && planning.is_argument(binding.operand)) padded_results.push_back(binding.operand);
    } else if (binding.reach == Reach::scalar || same_places(planning.tensor(binding.operand), walked)) {
      binding.view = planning.view(binding.operand);
    } else {
      bring_in(planning, binding, walked, Readiness::as_stored);
    }
  }

  Arithmetic arithmetic = fit_formula(planning, step, std::move(bindings), is_slotted_or_scalar, most_registers_around);
  if (pays_to_tabulate(arithmetic, step.changes, machine.isa)) arithmetic.fit.tabulates = step.changes;
  const Fit fit = arithmetic.fit;
  const Cover cover = cover_of(walked, slots, fit, machine);
  Sharing sharing{shares_for(elements * element_cost(arithmetic), machine.threads)};
  Machine team = machine;
  team.threads = sharing.shares;
  std::vector<Routine> computing;
  for (const Nest& nest : cover.nests) append(computing, choose_method(nest, fit, team));
  const std::string_view method = method_name(computing.front(), fit);

  const Table table{slots.table, cover.repeats, product(walked.dims)};
  std::vector<Routine> routines;
  std::optional<Gathering> gathering;
  for (Binding& binding : arithmetic.bindings) {
    if (binding.use == Use::total) {
      gathering = bind_total(planning, binding, table, tally_for(computing, table, fit), sharing);
      append(routines, gathering->beginning);
    } else if (binding.reach == Reach::slotted) {
      bind_slotted_input(planning, binding, table);
    }
  }
  sharing.slices = slices_for(cover.nests, sharing.shares);

  const auto shared = std::make_shared<const Arithmetic>(std::move(arithmetic));
  for (Routine& routine : computing) equip(routine, shared, elements, machine);
  append(routines, std::move(computing));
  for (const OperandId result : padded_results) {
    append(routines,
           plan_fill(planning, padding_nests(slots.of_walked, walked.dims, cover.innermost), {planning.view(result)}));
  }
  planning.add_stage(std::move(routines), sharing);

  if (gathering) finish_total(planning, *shared->first(Use::total), table, *gathering, sharing);
  for (const auto& [stand_in, result] : copies_out) plan_copy(planning, stand_in, result);
  return method;
}

}  // namespace benchjit::engine
