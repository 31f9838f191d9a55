#include "engine/plan/rowwise.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <utility>

#include "engine/plan/batches.hpp"
#include "engine/plan/budget.hpp"
#include "engine/plan/dry_run.hpp"
#include "engine/plan/steps.hpp"
#include "engine/plan/streaming.hpp"
#include "engine/plan/tables.hpp"
#include "engine/plan/transfers.hpp"

namespace benchjit::engine {

namespace {

// The three shapes that a rowwise operand may have, each of the computing type.
struct Shapes {
  TensorDesc dense;
  TensorDesc row;
  TensorDesc column;
};

Shapes shapes_of(const TensorDesc& walked, const Dims& rows) {
  TensorDesc column{walked.dims, walked.type, {walked.layout.order, {}}};
  for (std::size_t dim = 0; dim < rows.size(); ++dim) column.dims[dim] /= rows[dim];
  return {walked, reduced_to(walked, rows, walked.type), column};
}

bool broadcasts_to(const Dims& dims, const Dims& wider) {
  return std::ranges::equal(dims, wider, [](std::int64_t own, std::int64_t other) { return own == 1 || own == other; });
}

Reach rowwise_reach(const Operand& operand, Use use, const Shapes& shapes) {
  const Dims& dims = operand.tensor.dims;
  if (!operand.arg) return dims == shapes.row.dims ? Reach::local_row : Reach::local_dense;
  if (use == Use::input && product(dims) == 1) return Reach::scalar;
  if (use != Use::total && dims == shapes.dense.dims) return Reach::dense;
  if (broadcasts_to(dims, shapes.row.dims)) return Reach::row;
  return broadcasts_to(dims, shapes.column.dims) ? Reach::column : Reach::dense;
}

bool is_row_total(const Binding& binding) { return binding.use == Use::total && binding.reach != Reach::column; }

// Each operand once, as its first step uses it.
using Operands = std::map<OperandId, Binding>;

RowWork work_of(const Rowwise& rowwise, const Operands& operands) {
  RowWork work;
  for (const RowwiseStep& step : rowwise.steps) {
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

// What the operands' places come to.
struct Placement {
  std::int64_t slab_bytes = 0;
  int stack_bytes = 0;
  std::vector<Routine> beginning;
  std::vector<Turned> turned;
  std::vector<std::pair<OperandId, OperandId>> copies_out;
};

void place_input(Planning& planning, Binding& input, const Shapes& shapes, const Batching& batching) {
  const TensorDesc& own = planning.tensor(input.operand);
  TensorDesc wanted = input.reach == Reach::dense ? shapes.dense
                      : input.reach == Reach::row ? shapes.row
                                                  : shapes.column;
  if (input.reach == Reach::scalar) wanted.dims = own.dims;
  const bool in_place =
      input.reach == Reach::dense || input.reach == Reach::row ? same_places(own, wanted) : same_offsets(own, wanted);
  // Broadcast values are read again for each chunk.
  constexpr std::int64_t min_rows_to_prepare = 8;
  const bool is_ready = own.type == wanted.type && !input.prepare;
  const bool should_be_ready = input.reach != Reach::dense && batching.geometry.rows() >= min_rows_to_prepare;
  if (in_place && (is_ready || !should_be_ready)) {
    input.view = planning.view(input.operand);
  } else {
    bring_in(planning, input, wanted, should_be_ready ? Readiness::ready : Readiness::as_stored);
  }
}

// A row in the slab takes whole vectors for each piece, and a column one for each of the batch's vectors.
std::int64_t local_elements(const Batching& batching, int lanes) {
  const RowGeometry& geometry = batching.geometry;
  if (batching.lanes == Rowwise::Lanes::across) return batching.rows * geometry.length;
  return batching.rows * divide_up(geometry.length, geometry.piece) * next_multiple(geometry.piece, lanes);
}

Table column_table(const Shapes& shapes) { return {shapes.column, {}, product(shapes.dense.dims)}; }

bool pours(const Batching& batching) { return batching.geometry.rows() > max_register_additions; }

Placement place_operands(Planning& planning, Operands& operands, const Shapes& shapes, const Batching& batching) {
  const int lanes = planning.shape(shapes.dense.type).lanes();
  Placement placement;
  const auto in_slab = [&](DataType type) {
    const View view{slab_buffer, placement.slab_bytes, type};
    placement.slab_bytes += table_bytes(local_elements(batching, lanes), type);
    return view;
  };
  for (auto& [id, binding] : operands) {
    if (binding.reach == Reach::local_dense) {
      binding.view = in_slab(binding.view.type);
    } else if (binding.reach == Reach::local_row) {
      binding.view.byte_offset = placement.stack_bytes;
      placement.stack_bytes += static_cast<int>(table_bytes(next_multiple(batching.rows, lanes), binding.view.type));
    } else if (binding.use == Use::input) {
      place_input(planning, binding, shapes, batching);
    } else if (binding.reach == Reach::column) {
      const TallyChoice choice{pours(batching) ? Tally::compensated : Tally::combine, pours(batching)};
      append(placement.beginning,
             bind_total_in_slab(planning, binding, column_table(shapes), choice, placement.slab_bytes).beginning);
    } else if (const auto stand_in =
                   bind_output(planning, binding, binding.reach == Reach::row ? shapes.row : shapes.dense)) {
      placement.copies_out.emplace_back(*stand_in, id);
    }
    if (batching.turns && binding.reach == Reach::dense) {
      placement.turned.push_back({binding, in_slab(binding.view.type)});
      binding.reach = Reach::local_dense;
      binding.view = placement.turned.back().local;
    }
  }
  return placement;
}

int accumulators_for(const Batching& batching, int row_totals, int lanes) {
  if (batching.lanes == Rowwise::Lanes::across) return static_cast<int>(batching.rows) / lanes;
  // Short rows overlap one another in the CPU without help.
  const std::int64_t vectors = batching.geometry.length / lanes;
  if (vectors >= 16 && row_totals == 1) return 4;
  return vectors >= 6 ? 2 : 1;
}

// Binds the step to the operands' places, and returns the vector registers that it takes.
int fit_step(const Planning& planning, const Step& step, const Operands& operands, const Batching& batching,
             RowwiseStep& rowwise) {
  std::vector<Binding> bindings = std::move(rowwise.arithmetic.bindings);
  for (Binding& binding : bindings) {
    const Use use = binding.use;
    binding = operands.at(binding.operand);
    binding.use = use;
  }
  const auto row_totals = static_cast<int>(std::ranges::count_if(bindings, is_row_total));
  rowwise.accumulators = accumulators_for(batching, row_totals, planning.shape(step.computed).lanes());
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

}  // namespace

std::optional<std::string_view> plan_rowwise(Planning& planning, const std::vector<Step>& steps) {
  const std::optional<Dims> rows = planning.computation().rows;
  if (!rows) return std::nullopt;
  const auto is_over_rows = [&](const Step& step) { return planning.tensor(step.walked).dims == *rows; };
  const auto first_pass = std::ranges::find_if_not(steps, is_over_rows);
  if (first_pass == steps.end()) return std::nullopt;
  TensorDesc walked = planning.tensor(first_pass->walked);
  walked.type = first_pass->computed;
  if (product(walked.dims) == 0) return std::nullopt;
  const Machine& machine = planning.machine();
  const emit::VecShape shape = planning.shape(walked.type);

  Rowwise rowwise{};
  Operands operands;
  for (const Shapes own = shapes_of(walked, *rows); const Step& step : steps) {
    std::vector<Binding> bindings = bindings_of(planning, step);
    for (Binding& binding : bindings) {
      binding.reach = rowwise_reach(planning.computation()[binding.operand], binding.use, own);
      operands.emplace(binding.operand, binding);
    }
    rowwise.steps.push_back({is_over_rows(step), {.bindings = std::move(bindings)}});
  }
  const RowWork work = work_of(rowwise, operands);
  const std::optional<Batching> batching = choose_batching(walked, *rows, work, shape.lanes(), machine);
  if (!batching) return std::nullopt;

  const Shapes shapes = shapes_of(batching->walked, *rows);
  Placement placement = place_operands(planning, operands, shapes, *batching);
  int registers = 0;
  for (std::size_t index = 0; index < steps.size(); ++index) {
    registers = std::max(registers, fit_step(planning, steps[index], operands, *batching, rowwise.steps[index]));
  }
  rowwise.lanes = batching->lanes;
  rowwise.geometry = batching->geometry;
  rowwise.turned = std::move(placement.turned);
  rowwise.stack_bytes = placement.stack_bytes;
  if (work.has_column_totals && pours(*batching)) rowwise.batches_per_pour = max_register_additions / batching->rows;
  // Transposing bytes takes sixteen registers at best, and makes do with half.
  if (batching->turns) registers = std::max(registers, 12);

  std::vector<Binding> all;
  for (const auto& [id, binding] : operands) all.push_back(binding);
  const Walk walk = walk_of(*batching);
  const std::int64_t elements = elements_of(shapes.dense);
  const RowGeometry& geometry = rowwise.geometry;
  const std::int64_t spacing = geometry.is_consecutive()
                                   ? geometry.pitch
                                   : std::gcd(geometry.piece_stride, geometry.piece == 1 ? 0 : geometry.piece);
  Streaming streaming = streaming_for(all, elements, walk, spacing, shape.bytes, machine);
  if (!geometry.is_consecutive()) std::erase_if(streaming.alignments, [](int bytes) { return bytes < cache_line; });
  if (std::cmp_greater(elements * work.bytes, machine.caches.l2)) choose_prefetches(rowwise, operands);

  const Sharing sharing{batching->shares, 1, planning.allocate_slabs(placement.slab_bytes, batching->shares)};
  std::vector<Routine> routines = std::move(placement.beginning);
  routines.push_back({walk, std::move(rowwise), nullptr, hoisted_constants(machine, registers), std::move(streaming)});
  planning.add_stage(std::move(routines), sharing);

  for (const auto& [id, binding] : operands) {
    if (binding.use == Use::input || !planning.is_argument(id)) continue;
    if (binding.reach == Reach::column) {
      finish_total(planning, binding, column_table(shapes), {}, sharing);
    } else if (std::ranges::count(placement.copies_out, id, &std::pair<OperandId, OperandId>::second) == 0) {
      add_zero_padding_stage(planning, id);
    }
  }
  for (const auto& [stand_in, output] : placement.copies_out) plan_copy(planning, stand_in, output);
  return batching->lanes == Rowwise::Lanes::along ? "along" : "across";
}

}  // namespace benchjit::engine
