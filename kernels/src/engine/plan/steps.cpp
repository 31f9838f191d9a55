#include "engine/plan/steps.hpp"

#include <algorithm>
#include <limits>
#include <utility>

#include "engine/plan/dry_run.hpp"
#include "engine/plan/placement.hpp"
#include "engine/plan/tables.hpp"
#include "engine/plan/transfers.hpp"

namespace benchjit::engine {

namespace {

// Plans a step over no elements, which only fills each total with its neutral value.
void plan_empty(Planning& planning, const std::vector<Binding>& bindings) {
  for (const Binding& binding : bindings) {
    const TensorDesc& tensor = planning.tensor(binding.operand);
    const std::int64_t elements = elements_of(tensor);
    if (binding.use != Use::total || elements == 0) continue;
    const Fill fill{planning.view(binding.operand), neutral_term(binding.totalling.combine, tensor.type)};
    planning.add_stage({plan_fill(planning, elements, fill)}, planning.sharing_of(elements * bytes_of(tensor.type)));
  }
}

// Whether the broadcast values for one vector of the walked tensor lie close together, in an unblocked copy of them.
bool is_easy_to_gather(const TensorDesc& broadcast, const TensorDesc& walked) {
  return !is_view(broadcast) &&
         (walked.layout.blocks.empty() || std::ranges::max(broadcast.dims) == product(broadcast.dims));
}

// Whether the step can be a transfer: one input is in another order, and every other operand is laid out as the result
// or is broadcast. It sets the bindings' reaches as it goes.
bool follows_one_input(const Planning& planning, const Step& step, std::vector<Binding>& bindings) {
  const TensorDesc& walked = planning.tensor(step.walked);
  for (Binding& binding : bindings) {
    const TensorDesc& tensor = planning.tensor(binding.operand);
    if (binding.use == Use::total) return false;
    if (same_places(tensor, walked)) continue;
    if (binding.use == Use::result) return false;
    if (tensor.dims == walked.dims) {
      if (lies_in_order(tensor, walked, {.padding = true}) && !is_scattered(walked)) return false;
      binding.reach = Reach::followed;
    } else {
      if (!is_easy_to_gather(tensor, walked)) return false;
      binding.reach = product(tensor.dims) == 1 ? Reach::scalar : Reach::gathered;
    }
  }
  // Only a transfer can fill vectors from a view with gaps between single elements. So if the result is such a view, a
  // lone full-sized input is followed even if it has the same layout.
  const auto is_whole_input = [](const Binding& each) {
    return each.use == Use::input && (each.reach == Reach::dense || each.reach == Reach::followed);
  };
  if (is_scattered(walked) && std::ranges::count_if(bindings, is_whole_input) == 1)
    std::ranges::find_if(bindings, is_whole_input)->reach = Reach::followed;
  return std::ranges::count(bindings, Reach::followed, &Binding::reach) == 1 &&
         bindings.size() <= max_transfer_operands;
}

// Padding that shares a cache line with elements is written with them, since a pass of its own would fetch each line
// again. If that covers all of the innermost block's padding, this sets the nests' `padding_after` and returns `whole`.
// No tile or stretch is shorter than a line, so the padding always comes right after its last element.
Innermost mark_padding(std::vector<Nest>& nests, const TensorDesc& walked) {
  if (walked.layout.blocks.empty()) return Innermost::split;
  const Block& block = walked.layout.blocks.back();
  const std::int64_t live = walked.dims[block.dim] % block.size;
  if (live == 0 || block.size * bytes_of(walked.type) > cache_line) return Innermost::split;
  std::vector<Nest> marked = nests;
  std::int64_t blocks = 0;
  for (Nest& nest : marked) {
    const bool has_run = !nest.loops.empty() && nest.loops.front().stride.a == 1;
    const std::vector outer(nest.loops.begin() + (has_run ? 1 : 0), nest.loops.end());
    const auto steps_by_blocks = [&](const Loop& loop) { return loop.stride.a % block.size == 0; };
    if (nest.origin.a % block.size + (has_run ? nest.loops.front().count : 1) != live) continue;
    if (!std::ranges::all_of(outer, steps_by_blocks)) continue;
    nest.padding_after = block.size - live;
    blocks += turns_of(outer);
  }
  if (blocks != product(walked.dims) / walked.dims[block.dim]) return Innermost::split;
  nests = std::move(marked);
  return Innermost::whole;
}

std::string_view transfer_name(const Routine& routine) {
  if (std::holds_alternative<Tiles>(routine.work)) return "tiles";
  return std::holds_alternative<Gathering>(routine.work) ? "gathering" : "straight";
}

std::string_view plan_following(Planning& planning, const Step& step, std::vector<Binding> bindings) {
  const TensorDesc& walked = planning.tensor(step.walked);
  const auto plain = [&](const Dims& dims) { return TensorDesc{dims, step.computed, {walked.layout.order, {}}}; };
  Binding& followed = *std::ranges::find(bindings, Reach::followed, &Binding::reach);
  std::optional<Axes> axes = common_axes(axes_of(walked), axes_of(planning.tensor(followed.operand)), walked.dims);
  if (!axes) {
    // Two layouts without common axes go through an unblocked copy, which has common axes with any layout.
    choose_place(planning, followed, plain(walked.dims), {});
    axes = common_axes(axes_of(walked), axes_of(plain(walked.dims)), walked.dims);
  }
  for (Binding& binding : bindings) {
    if (binding.reach == Reach::gathered) {
      const TensorDesc wanted = plain(planning.tensor(binding.operand).dims);
      choose_place(planning, binding, wanted, {.ready = is_worth_preparing(wanted, walked.dims, planning.machine())});
      follow(planning, binding, axes.value(), walked);
    }
    bring_in(planning, binding);
  }
  std::vector<Nest> nests = element_nests(axes.value(), walked.dims);
  const Innermost innermost = mark_padding(nests, walked);
  std::vector<Routine> routines = plan_transfer(planning, step, bindings, nests);
  const Sharing sharing = planning.sharing_of(effort_of(routines.front(), product(walked.dims)));
  const std::string_view method = transfer_name(routines.front());
  for (const Binding& binding : bindings) {
    if (binding.use == Use::result)
      append(routines, plan_zero_padding(planning, binding.operand, axes_of(walked), innermost));
  }
  planning.add_stage(std::move(routines), sharing);
  return method;
}

// The bytes that are moved to bring the full-sized inputs into `walked`'s order, and the results out of it.
std::int64_t repacking_bytes(const Planning& planning, const std::vector<Binding>& bindings, const TensorDesc& walked) {
  // Gaps between single elements would leave each vector with one lane, which is worse than any repacking.
  if (is_scattered(walked)) return std::numeric_limits<std::int64_t>::max();
  std::int64_t bytes = 0;
  for (const Binding& binding : bindings) {
    const TensorDesc& tensor = planning.tensor(binding.operand);
    if (tensor.dims != walked.dims || lies_in_order(tensor, walked, {.padding = true})) continue;
    bytes += elements_of(walked) * bytes_of(tensor.type);
  }
  return bytes;
}

// Threads mostly divide a tensor's outermost axis. If the operands differ in that, a thread may have to read what
// another has just repacked.
bool may_cross_cores(const Planning& planning, const std::vector<Binding>& bindings, const TensorDesc& walked) {
  const std::int64_t transposing_effort = transposing_cost * product(walked.dims) * usual_element_cost;
  if (planning.sharing_of(transposing_effort).shares == 1) return false;
  return std::ranges::any_of(bindings, [&](const Binding& binding) {
    const TensorDesc& tensor = planning.tensor(binding.operand);
    return tensor.dims == walked.dims && axes_of(tensor).back().dim != axes_of(walked).back().dim;
  });
}

// If several inputs share an order that isn't the result's, it is cheaper to walk in theirs and repack the result.
Step in_cheapest_order(const Planning& planning, Step step, const std::vector<Binding>& bindings) {
  if (std::ranges::count(bindings, Use::total, &Binding::use) != 0) return step;
  const TensorDesc& usual = planning.tensor(step.walked);
  std::int64_t least = repacking_bytes(planning, bindings, usual);
  if (least == 0) return step;
  if (may_cross_cores(planning, bindings, usual)) least /= min_gain_to_cross_cores;
  for (const Binding& binding : bindings) {
    const TensorDesc& other = planning.tensor(binding.operand);
    if (other.dims != usual.dims || is_view(other)) continue;
    const std::int64_t bytes = repacking_bytes(planning, bindings, other);
    if (bytes >= least) continue;
    least = bytes;
    step.walked = binding.operand;
  }
  return step;
}

}  // namespace

std::string_view plan_step(Planning& planning, const Step& step) {
  std::vector<Binding> bindings = bindings_of(planning, step);
  if (product(planning.tensor(step.walked).dims) == 0) {
    plan_empty(planning, bindings);
    return "empty";
  }
  if (std::vector marked = bindings; follows_one_input(planning, step, marked)) {
    return plan_following(planning, step, std::move(marked));
  }
  // Slots are numbered for one total, so each total gets a pass of its own. Results are written in the last pass, since
  // they may overwrite inputs.
  while (std::ranges::count(bindings, Use::total, &Binding::use) > 1) {
    const OperandId total = std::ranges::find(bindings, Use::total, &Binding::use)->operand;
    std::vector<Binding> for_total = bindings;
    std::erase_if(for_total, [&](const Binding& other) { return other.use != Use::input && other.operand != total; });
    plan_elementwise(planning, step, std::move(for_total));
    std::erase_if(bindings, [&](const Binding& binding) { return binding.operand == total; });
  }
  return plan_elementwise(planning, in_cheapest_order(planning, step, bindings), bindings);
}

void plan_copy(Planning& planning, OperandId from, OperandId to) {
  plan_step(planning, copy_step(planning.computation(), from, to));
}

}  // namespace benchjit::engine
