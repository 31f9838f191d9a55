#include "engine/plan/rowwise.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "engine/plan/axes.hpp"
#include "engine/plan/batches.hpp"
#include "engine/plan/budget.hpp"
#include "engine/plan/dry_run.hpp"
#include "engine/plan/placement.hpp"
#include "engine/plan/streaming.hpp"

namespace benchjit::engine {

namespace {

bool is_row_total(const Binding& binding) { return binding.use == Use::total && binding.reach != Reach::column; }

RowWork work_of(const std::vector<RowwiseStep>& steps, const Operands& operands) {
  RowWork work;
  for (const RowwiseStep& step : steps) {
    work.passes += step.over_rows ? 0 : 1;
    const auto row_totals = static_cast<int>(std::ranges::count_if(step.arithmetic.bindings, is_row_total));
    work.most_row_totals = std::max(work.most_row_totals, row_totals);
  }
  for (const auto& [id, binding] : operands) {
    work.has_column_totals |= binding.use == Use::total && binding.reach == Reach::column;
    work.dense_operands += binding.reach == Reach::dense ? 1 : 0;
    if (binding.reach == Reach::dense || binding.reach == Reach::local_dense) work.bytes += bytes_of(binding.view.type);
  }
  return work;
}

int accumulators_for(const Batching& batching, int row_totals, int lanes, bool only_reads_memory) {
  if (batching.lanes == Rowwise::Lanes::across) return static_cast<int>(batching.rows) / lanes;
  // From memory, a loop that runs far ahead of its data gets it more slowly than one that waits for each addition.
  if (only_reads_memory) return 1;
  // Short rows overlap one another in the CPU without help.
  const std::int64_t vectors = batching.geometry.length / lanes;
  if (vectors >= 16 && row_totals == 1) return 4;
  return vectors >= 6 ? 2 : 1;
}

// Binds the step to the operands' places, and returns the vector registers that it takes.
int fit_step(const Planning& planning, const Step& step, const Operands& operands, const Batching& batching,
             bool only_reads_memory, RowwiseStep& rowwise) {
  std::vector<Binding> bindings = std::move(rowwise.arithmetic.bindings);
  for (Binding& binding : bindings) {
    const Use use = binding.use;
    binding = operands.at(binding.operand);
    binding.use = use;
  }
  const auto row_totals = static_cast<int>(std::ranges::count_if(bindings, is_row_total));
  rowwise.accumulators =
      accumulators_for(batching, row_totals, planning.shape(step.computed).lanes(), only_reads_memory);
  const bool along = !rowwise.over_rows && batching.lanes == Rowwise::Lanes::along;
  const auto holdable = [&](const Binding& binding) { return is_same_along_row(binding, along); };
  if (step.needed) rowwise.needed = operands.at(*step.needed).view;
  const int around = row_totals * rowwise.accumulators + 1;
  rowwise.arithmetic = fit_formula(planning, step, std::move(bindings), holdable, [&](const Fit&) { return around; });
  // Folding a batch's totals into one vector takes a register for each level of the tree.
  constexpr int folding = 7;
  return std::max(rowwise.arithmetic.fit.vectors + around, folding + around);
}

// While a long formula computes, the next batch can be on its way. Beside a short one, asking only takes the loads'
// place, unless rows lie in pieces, whose strides the CPU doesn't follow.
void choose_prefetches(Rowwise& rowwise, const Operands& operands) {
  constexpr int long_formula_bytes = 80;
  const auto code_bytes = [](const RowwiseStep& step) {
    return step.over_rows || step.needed ? 0 : step.arithmetic.fit.code_bytes;
  };
  RowwiseStep& longest = *std::ranges::max_element(rowwise.steps, {}, code_bytes);
  if (code_bytes(longest) < long_formula_bytes && rowwise.geometry.is_consecutive()) return;
  for (const auto& [id, binding] : operands) {
    if (binding.reach == Reach::dense && binding.use == Use::input) longest.prefetched.push_back(binding);
  }
}

Walk walk_of(const Batching& batching) {
  const RowGeometry& geometry = batching.geometry;
  Walk walk{.length = geometry.neighbours * geometry.pitch,
            .stretch = batching.rows * geometry.pitch,
            .b_per_stretch = batching.rows};
  if (geometry.groups.count > 1) walk.loops.push_back(geometry.groups);
  return walk;
}

Streaming streaming_of(const Operands& operands, const Batching& batching, int vector_bytes, const Machine& machine) {
  std::vector<Binding> bindings;
  for (const auto& [id, binding] : operands) bindings.push_back(binding);
  // Across the lanes a store follows the stretch; along them it starts a piece.
  const RowGeometry& geometry = batching.geometry;
  const std::int64_t spacing =
      std::gcd(geometry.piece_stride, batching.lanes == Rowwise::Lanes::along ? geometry.pitch : 0);
  return streaming_for(bindings, elements_of(batching.walked), walk_of(batching),
                       {spacing, vector_bytes, geometry.is_consecutive()}, machine);
}

// The steps with their operands, each of which has its reach but as yet no place.
std::vector<RowwiseStep> outline_steps(Planning& planning, const std::vector<Step>& steps, const Dims& walked) {
  const Dims& rows = *planning.computation().rows;
  std::vector<RowwiseStep> outlined;
  for (const Step& step : steps) {
    std::vector<Binding> bindings = bindings_of(planning, step);
    for (Binding& binding : bindings) {
      binding.reach = rowwise_reach(planning.computation()[binding.operand], binding.use, walked, rows);
    }
    outlined.push_back({planning.tensor(step.walked).dims == rows, {.bindings = std::move(bindings)}});
  }
  return outlined;
}

// The tensor that the first step over the rows' elements walks, in the computing type. Empty if it has no elements.
std::optional<TensorDesc> elements_walked(const Planning& planning, const std::vector<Step>& steps, const Dims& rows) {
  for (const Step& step : steps) {
    const TensorDesc& walked = planning.tensor(step.walked);
    if (walked.dims != rows && product(walked.dims) != 0) return TensorDesc{walked.dims, step.computed, walked.layout};
  }
  return std::nullopt;
}

}  // namespace

std::optional<std::string_view> plan_rowwise(Planning& planning, const std::vector<Step>& steps) {
  const std::optional<Dims>& rows = planning.computation().rows;
  const std::optional<TensorDesc> walked = rows ? elements_walked(planning, steps, *rows) : std::nullopt;
  if (!walked) return std::nullopt;
  const Machine& machine = planning.machine();
  const emit::VecShape shape = planning.shape(walked->type);

  std::vector<RowwiseStep> outlined = outline_steps(planning, steps, walked->dims);
  Operands operands;
  for (const RowwiseStep& step : outlined) {
    for (const Binding& binding : step.arithmetic.bindings) operands.emplace(binding.operand, binding);
  }
  const RowWork work = work_of(outlined, operands);
  const std::optional<Batching> batching = choose_batching(*walked, *rows, work, shape.lanes(), machine);
  if (!batching) return std::nullopt;

  const Placement placement = place_operands(planning, operands, *batching);
  Rowwise rowwise{batching->lanes,  batching->geometry,    std::move(outlined),
                  placement.turned, placement.stack_bytes, placement.batches_per_pour};
  const std::int64_t bytes = elements_of(*walked) * work.bytes;
  const bool is_plain = work.passes == 1 && work.bytes == bytes_of(walked->type);
  const bool only_reads_memory = is_plain && std::cmp_greater(bytes, 2 * machine.caches.last());
  constexpr int turning_registers = 12;
  int registers = batching->turns ? turning_registers : 0;
  for (std::size_t index = 0; index < steps.size(); ++index) {
    registers = std::max(
        registers, fit_step(planning, steps[index], operands, *batching, only_reads_memory, rowwise.steps[index]));
  }
  if (std::cmp_greater(bytes, machine.caches.l2)) choose_prefetches(rowwise, operands);

  std::vector<Routine> routines = placement.beginning;
  routines.push_back({walk_of(*batching), std::move(rowwise), nullptr, hoisted_constants(machine, registers),
                      streaming_of(operands, *batching, shape.bytes, machine)});
  const Sharing sharing{batching->shares, 1, planning.allocate_slabs(placement.slab_bytes, batching->shares)};
  planning.add_stage(std::move(routines), sharing);
  finish_results(planning, operands, placement, *batching, sharing);
  return batching->lanes == Rowwise::Lanes::along ? "along" : "across";
}

}  // namespace benchjit::engine
