#include "engine/plan/transfers.hpp"

#include <algorithm>
#include <utility>

#include "engine/core/team.hpp"
#include "engine/plan/calls.hpp"
#include "engine/plan/dry_run.hpp"
#include "engine/plan/streaming.hpp"
#include "engine/plan/tiles.hpp"

namespace benchjit::engine {

namespace {

// Removes and returns the loop with this stride; a single turn if there is none.
Loop take_run(std::vector<Loop>& loops, const std::function<bool(const Position&)>& is_consecutive) {
  if (loops.empty() || !is_consecutive(loops.front().stride)) return {1, {1, 1}};
  Loop run = loops.front();
  loops.erase(loops.begin());
  return run;
}

}  // namespace

std::vector<Routine> plan_transfer(const Planning& planning, const Step& step, std::vector<Binding> bindings,
                                   const std::vector<Nest>& nests, const Straight& straight) {
  const Machine& machine = planning.machine();
  const auto folding = static_cast<int>(straight.folds.size());
  // Gathering takes a register for a window on the values, and one to permute it.
  const auto beside = [&](const Fit& fit) { return folding + (fit.gathers ? 2 : 0); };
  const auto arithmetic = std::make_shared<const Arithmetic>(
      fit_formula(planning, step, std::move(bindings), is_slotted_or_scalar, beside));
  const Fit& fit = arithmetic->fit;
  const TileTypes types{std::ranges::find(arithmetic->bindings, Reach::followed, &Binding::reach)->view.type,
                        arithmetic->first(Use::result)->view.type, step.copies};
  const std::int64_t elements = product(planning.tensor(step.walked).dims);

  std::vector<Routine> routines;
  for (Nest nest : nests) {
    const Loop run = take_run(nest.loops, [](const Position& stride) { return stride.a == 1 && stride.b == 1; });
    if (folding == 0 && is_worth_tiles(nest, run.count, types)) {
      append(routines, plan_tiles(nest, run, types, fit, machine));
      continue;
    }
    const std::int64_t chunk = std::int64_t{fit.parts} * fit.lanes();
    const std::int64_t stretch = folding != 0 ? chunk : min_stretch_parts * fit.shape.bytes / fit.narrowest_bytes;
    const Walk walk{nest.origin, nest.loops, run.count, stretch, Position{0, 1, run.stride.drift} * stretch};
    for (Walk& part : blocked_for_short_runs(walk, types, machine.caches))
      routines.push_back({std::move(part), Straight{straight.folds, straight.combine, nest.padding_after}});
  }

  for (Routine& routine : routines) {
    routine.arithmetic = arithmetic;
    const auto* tiles = std::get_if<Tiles>(&routine.work);
    const int around = tiles != nullptr ? tile_registers(tiles->tile, types.from, machine) : beside(fit);
    routine.registers = fit.vectors + around;
    const bool in_order = tiles == nullptr && routine.walk.loops.empty();
    const std::int64_t spacing = tiles != nullptr ? store_spacing(tiles->tile) : in_order ? 0 : routine.walk.length;
    routine.streaming = streaming_for(arithmetic->bindings, elements, routine.walk,
                                      {{Position{spacing}}, fit.shape.bytes, in_order}, machine);
  }
  return routines;
}

Sharing sharing_for(const std::vector<Routine>& transfer, std::int64_t elements, const Machine& machine) {
  const bool transposes = std::holds_alternative<Tiles>(transfer.front().work);
  return {shares_for(elements * element_cost(*transfer.front().arithmetic) * (transposes ? 2 : 1), machine.threads)};
}

std::vector<Routine> plan_fill(const Planning& planning, const std::vector<Nest>& nests, const Fill& fill) {
  const std::int64_t stretch =
      min_stretch_parts * info(planning.machine().isa).vector_bytes / bytes_of(fill.target.type);
  std::vector<Routine> routines;
  for (Nest nest : nests) {
    const Loop run = take_run(nest.loops, [](const Position& stride) { return stride.a == 1; });
    routines.push_back(
        {Walk{nest.origin, nest.loops, run.count, stretch}, fill, nullptr, planning.machine().registers()});
  }
  return routines;
}

Routine plan_fill(const Planning& planning, std::int64_t elements, const Fill& fill) {
  Nest all;
  all.loops = {Loop{elements, {1, 0}}};
  return plan_fill(planning, std::vector{all}, fill).front();
}

std::vector<Routine> plan_zero_padding(Planning& planning, OperandId operand, const Axes& axes, Innermost innermost) {
  const TensorDesc& tensor = planning.tensor(operand);
  if (!planning.is_argument(operand) || tensor.layout.blocks.empty()) return {};
  return plan_fill(planning, padding_nests(axes, tensor.dims, innermost), {planning.view(operand)});
}

}  // namespace benchjit::engine
