#include "engine/plan/placement.hpp"

#include <algorithm>

#include "engine/plan/steps.hpp"
#include "engine/plan/tables.hpp"
#include "engine/plan/transfers.hpp"

namespace benchjit::engine {

namespace {

Dims column_dims(Dims walked, const Dims& rows) {
  std::ranges::transform(walked, rows, walked.begin(), std::divides());
  return walked;
}

bool broadcasts_to(const Dims& dims, const Dims& wider) {
  return std::ranges::equal(dims, wider, [](std::int64_t own, std::int64_t other) { return own == 1 || own == other; });
}

// How an operand with this reach must lie, in the computing type.
TensorDesc wanted_for(Reach reach, const Batching& batching) {
  const TensorDesc& walked = batching.walked;
  if (reach == Reach::dense) return walked;
  if (reach == Reach::row) return reduced_to(walked, batching.row_dims, walked.type);
  const Dims dims = reach == Reach::column ? column_dims(walked.dims, batching.row_dims) : Dims(walked.dims.size(), 1);
  return {dims, walked.type, {walked.layout.order, {}}};
}

Table column_table(const Batching& batching) {
  return {wanted_for(Reach::column, batching), {}, product(batching.walked.dims)};
}

void place_input(Planning& planning, Binding& input, const Batching& batching) {
  const TensorDesc& own = planning.tensor(input.operand);
  const TensorDesc wanted = wanted_for(input.reach, batching);
  // Rows that are padding are computed too.
  const bool reads_padding = input.reach == Reach::dense || input.reach == Reach::row;
  const bool lies_right = reads_padding ? same_places(own, wanted) : same_offsets(own, wanted);
  // Broadcast values are read again for each row or chunk.
  constexpr std::int64_t min_rows_to_prepare = 8;
  const bool is_ready = own.type == wanted.type && !input.prepare;
  const bool should_be_ready = input.reach != Reach::dense && batching.geometry.rows() >= min_rows_to_prepare;
  if (lies_right && (is_ready || !should_be_ready)) {
    input.view = planning.view(input.operand);
  } else {
    bring_in(planning, input, wanted, should_be_ready ? Readiness::ready : Readiness::as_stored);
  }
}

void place_column_total(const Planning& planning, Binding& total, const Batching& batching, Placement& placement) {
  const bool pours = batching.geometry.rows() > max_register_additions;
  if (pours) placement.batches_per_pour = max_register_additions / batching.rows;
  const TallyChoice choice{pours ? Tally::compensated : Tally::combine, pours};
  append(placement.beginning,
         bind_total_in_slab(planning, total, column_table(batching), choice, placement.slab_bytes).beginning);
}

// A row in the slab takes whole vectors for each piece, and a column one for each of the batch's vectors.
std::int64_t local_elements(const Batching& batching, int lanes) {
  const RowGeometry& geometry = batching.geometry;
  if (batching.lanes == Rowwise::Lanes::across) return batching.rows * geometry.length;
  return batching.rows * divide_up(geometry.length, geometry.piece) * next_multiple(geometry.piece, lanes);
}

}  // namespace

Reach rowwise_reach(const Operand& operand, Use use, const Dims& walked, const Dims& rows) {
  const Dims& dims = operand.tensor.dims;
  if (!operand.arg) return dims == rows ? Reach::local_row : Reach::local_dense;
  if (use == Use::input && product(dims) == 1) return Reach::scalar;
  if (use != Use::total && dims == walked) return Reach::dense;
  if (broadcasts_to(dims, rows)) return Reach::row;
  return broadcasts_to(dims, column_dims(walked, rows)) ? Reach::column : Reach::dense;
}

Placement place_operands(Planning& planning, Operands& operands, const Batching& batching) {
  const int lanes = planning.shape(batching.walked.type).lanes();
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
      place_input(planning, binding, batching);
    } else if (binding.reach == Reach::column) {
      place_column_total(planning, binding, batching, placement);
    } else if (const auto stand_in = bind_output(planning, binding, wanted_for(binding.reach, batching))) {
      placement.stand_ins.emplace(id, *stand_in);
    }
    if (batching.turns && binding.reach == Reach::dense) {
      placement.turned.push_back({binding, in_slab(binding.view.type)});
      binding.reach = Reach::local_dense;
      binding.view = placement.turned.back().local;
    }
  }
  return placement;
}

void finish_results(Planning& planning, const Operands& operands, const Placement& placement, const Batching& batching,
                    const Sharing& sharing) {
  for (const auto& [id, binding] : operands) {
    if (binding.use == Use::input || !planning.is_argument(id)) continue;
    if (binding.reach == Reach::column) {
      finish_total(planning, binding, column_table(batching), {}, sharing);
    } else if (placement.stand_ins.contains(id)) {
      plan_copy(planning, placement.stand_ins.at(id), id);
    } else {
      add_zero_padding_stage(planning, id);
    }
  }
}

}  // namespace benchjit::engine
