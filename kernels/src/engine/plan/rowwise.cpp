// Plans all the steps of a computation as one Rowwise routine, which takes a batch of rows through them all.
#include <algorithm>
#include <utility>

#include "engine/plan/axes.hpp"
#include "engine/plan/batches.hpp"
#include "engine/plan/dry_run.hpp"
#include "engine/plan/placement.hpp"
#include "engine/plan/row_operands.hpp"
#include "engine/plan/steps.hpp"
#include "engine/plan/streaming.hpp"

namespace benchjit::engine {

namespace {

int count_of(const RowwiseStep& step, const Operands& operands, Use use, Reach reach) {
  return static_cast<int>(std::ranges::count_if(step.arithmetic.bindings, [&](const Binding& binding) {
    return binding.use == use && operands.at(binding.operand).reach == reach;
  }));
}

int row_totals_of(const RowwiseStep& step, const Operands& operands) {
  return count_of(step, operands, Use::total, Reach::local_row);
}

// A step that reads only one dense tensor has registers and load slots to spare.
bool reads_one_tensor(const RowwiseStep& step, const Operands& operands) {
  return count_of(step, operands, Use::input, Reach::dense) == 1;
}

bool is_sum(const RowwiseStep& step) {
  const Binding* total = step.arithmetic.first(Use::total);
  return total != nullptr && total->totalling.combine == emit::Binary::add;
}

RowWork work_of(const std::vector<RowwiseStep>& steps, const Operands& operands, const TensorDesc& walked) {
  RowWork work{elements_of(walked)};
  for (const RowwiseStep& step : steps) {
    work.passes += step.over_rows ? 0 : 1;
    work.most_row_totals = std::max(work.most_row_totals, row_totals_of(step, operands));
  }
  for (const auto& [id, binding] : operands) {
    work.has_column_totals |= binding.use == Use::total && binding.reach == Reach::column;
    work.dense_operands += binding.reach == Reach::dense ? 1 : 0;
    work.temporaries += binding.reach == Reach::local_dense ? 1 : 0;
    if (binding.reach == Reach::dense || binding.reach == Reach::local_dense) work.bytes += bytes_of(binding.view.type);
  }
  return work;
}

int accumulators_for(const RowwiseStep& step, const Operands& operands, const Batching& batching, std::int64_t length,
                     int lanes, bool only_reads_memory) {
  if (batching.lanes == Rowwise::Lanes::across) return static_cast<int>(batching.rows) / lanes;
  // When a sum only reads from memory, one accumulator is fastest: a loop that runs far ahead of its data gets it more
  // slowly than one that waits for each addition.
  if (only_reads_memory && is_sum(step)) return 1;
  // Short rows need fewer accumulators, since the CPU overlaps one row's additions with the next's.
  const std::int64_t vectors = length / lanes;
  if (vectors >= 16 && (row_totals_of(step, operands) == 1 || reads_one_tensor(step, operands))) return 4;
  return vectors >= 6 ? 2 : 1;
}

// Binds the step to the operands' places, and returns the vector registers that it takes.
int fit_step(const Planning& planning, const Step& step, const Operands& operands, const Batching& batching,
             std::int64_t length, bool only_reads_memory, RowwiseStep& rowwise) {
  const int row_totals = row_totals_of(rowwise, operands);
  rowwise.accumulators =
      accumulators_for(rowwise, operands, batching, length, planning.shape(step.computed).lanes(), only_reads_memory);
  std::vector<Binding> bindings = std::move(rowwise.arithmetic.bindings);
  for (Binding& binding : bindings) {
    const Use use = binding.use;
    binding = operands.at(binding.operand);
    binding.use = use;
  }
  const bool along = !rowwise.over_rows && batching.lanes == Rowwise::Lanes::along;
  const auto holdable = [&](const Binding& binding) { return is_same_along_row(binding, along); };
  if (step.needed) rowwise.needed = operands.at(*step.needed).view;
  const int around = row_totals * rowwise.accumulators + 1;
  rowwise.arithmetic = fit_formula(planning, step, std::move(bindings), holdable, [&](const Fit&) { return around; });
  // Folding a batch's totals into one vector takes a register for each level of the tree.
  constexpr int folding = 7;
  return std::max(rowwise.arithmetic.fit.vectors + around, folding + around);
}

// Whether the batches come from memory, which the CPU's prefetcher leaves idle while later steps work on a batch. A
// plain sum keeps up by itself, and a large batch would be evicted before its turn.
bool waits_for_memory(const Routine& routine, const RowWork& work, const Machine& machine) {
  const auto& rowwise = std::get<Rowwise>(routine.work);
  if (work.passes == 1 && is_sum(rowwise.steps.front())) return false;
  const std::int64_t batch_bytes = routine.walk.following.b * rowwise.geometry.length * work.bytes;
  return crowds_last_cache(work.elements * work.bytes, 0, machine) &&
         std::cmp_less_equal(4 * batch_bytes, machine.caches.l2);
}

// The step with the longest formula prefetches the next batch. A short formula mostly doesn't, since prefetches would
// compete with its loads. But the CPU's prefetcher doesn't follow rows that lie in pieces.
void choose_prefetches(Routine& routine, const Operands& operands, const RowWork& work, const Machine& machine) {
  const Caches& caches = machine.caches;
  auto& rowwise = std::get<Rowwise>(routine.work);
  const auto code_bytes = [](const RowwiseStep& step) {
    return step.over_rows || step.needed ? 0 : step.arithmetic.fit.code_bytes;
  };
  RowwiseStep& longest = *std::ranges::max_element(rowwise.steps, {}, code_bytes);
  const bool is_long = code_bytes(longest) >= long_formula_bytes;
  if (!is_long && rowwise.geometry.is_consecutive() && !waits_for_memory(routine, work, machine)) return;
  // A batch of several rows leaves room in L1, so the lines that a later step will write can be prefetched too.
  const bool has_room = is_long && reads_one_tensor(longest, operands) && rowwise.lanes == Rowwise::Lanes::along &&
                        routine.walk.stretch > rowwise.geometry.pitch();
  if (std::cmp_less_equal(work.elements * work.bytes, has_room ? 2 * caches.l1 : caches.l2)) return;
  const bool asks_for_results = has_room && &longest != &rowwise.steps.back() && routine.streaming.alignments.empty();
  for (const auto& [id, binding] : operands) {
    if (binding.reach == Reach::dense && (binding.use == Use::input || asks_for_results))
      longest.prefetched.push_back(binding);
  }
}

Streaming streaming_of(const Routine& routine, const Operands& operands, const TensorDesc& walked, int vector_bytes,
                       const Machine& machine) {
  std::vector<Binding> bindings;
  for (const auto& [id, binding] : operands) bindings.push_back(binding);
  // Streaming applies to all the steps. Of several results, one may be a temporary that the next step reads.
  if (std::ranges::count_if(bindings, &Binding::is_dense_result) != 1) return {};
  const auto& rowwise = std::get<Rowwise>(routine.work);
  const RowGeometry& geometry = rowwise.geometry;
  const bool may_have_gaps = is_view(walked) || !routine.walk.origin.drift.empty();
  Stores stores{{geometry.piece_stride},
                vector_bytes,
                geometry.is_consecutive() && (!may_have_gaps || geometry.length >= min_streamed_row)};
  // If the lanes run along rows, each row starts a new store, so the stride between rows affects alignment too.
  if (rowwise.lanes == Rowwise::Lanes::along) stores.strides.push_back(geometry.neighbours.stride);
  return streaming_for(bindings, elements_of(walked), routine.walk, stores, machine);
}

// The walked tensor's order without its blocks, and with the dimensions that run along a row moved innermost.
Layout with_consecutive_rows(const TensorDesc& walked, const Dims& rows) {
  Layout layout{walked.layout.order, {}};
  std::stable_partition(layout.order.begin(), layout.order.end(),
                        [&](std::size_t dim) { return rows[dim] == walked.dims[dim]; });
  return layout;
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
  std::optional<TensorDesc> walked = rows ? elements_walked(planning, steps, *rows) : std::nullopt;
  if (!walked) return std::nullopt;
  const Machine& machine = planning.machine();
  const emit::VecShape shape = planning.shape(walked->type);

  std::vector<RowwiseStep> outlined;
  Operands used;
  for (const Step& step : steps) {
    outlined.push_back({planning.tensor(step.walked).dims == *rows, {.bindings = bindings_of(planning, step)}});
    for (const Binding& binding : outlined.back().arithmetic.bindings) used.emplace(binding.operand, binding);
  }
  RowOperands reached = reach_operands(planning, used, *walked, *rows);
  RowWork work = work_of(outlined, reached.operands, *walked);
  const auto is_suited = [&] { return reached.geometry && suits(*reached.geometry, work, shape.lanes(), machine); };
  if (!is_suited() && (work.passes > 1 || work.has_column_totals)) {
    walked->layout = with_consecutive_rows(*walked, *rows);
    reached = reach_operands(planning, used, *walked, *rows);
    work = work_of(outlined, reached.operands, *walked);
  }
  if (!is_suited()) return std::nullopt;
  const RowGeometry& geometry = *reached.geometry;
  const std::optional<Batching> batching = choose_batching(geometry, work, shape.lanes(), machine);
  if (!batching) return std::nullopt;

  Rowwise rowwise{batching->lanes, geometry, std::move(outlined)};
  std::int64_t slab_bytes = 0;
  std::vector<Routine> routines = bind_operands(planning, reached, *batching, rowwise, slab_bytes);
  const Operands& operands = reached.operands;
  const bool is_plain = work.passes == 1 && work.bytes == bytes_of(walked->type);
  const bool only_reads_memory = is_plain && machine.outgrows_caches(work.elements * work.bytes / 2);
  constexpr int turning_registers = 12;
  int registers = batching->turns ? turning_registers : 0;
  for (std::size_t index = 0; index < steps.size(); ++index) {
    registers = std::max(registers, fit_step(planning, steps[index], operands, *batching, geometry.length,
                                             only_reads_memory, rowwise.steps[index]));
  }

  const Walk walk{reached.origin, geometry.groups, geometry.neighbours.count * geometry.pitch(),
                  batching->rows * geometry.pitch(), Position{0, 1, geometry.neighbours.stride.drift} * batching->rows};
  routines.push_back({walk, std::move(rowwise), nullptr, registers});
  routines.back().streaming = streaming_of(routines.back(), operands, *walked, shape.bytes, machine);
  choose_prefetches(routines.back(), operands, work, machine);
  const Sharing sharing{work.effort(), batching->shares, planning.allocate_slabs(slab_bytes, batching->shares)};
  planning.add_stage(std::move(routines), sharing);
  for (const auto& [id, binding] : operands) {
    if (binding.use == Use::input || !planning.is_argument(id)) continue;
    binding.use == Use::total ? finish_total(planning, binding, reached.columns, sharing) : take_out(planning, binding);
  }
  return batching->lanes == Rowwise::Lanes::along ? "along" : "across";
}

}  // namespace benchjit::engine
