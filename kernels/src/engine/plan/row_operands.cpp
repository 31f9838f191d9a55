#include "engine/plan/row_operands.hpp"

#include <algorithm>
#include <utility>

#include "engine/plan/placement.hpp"

namespace benchjit::engine {

namespace {

Reach reach_of(const Operand& operand, Use use, const Axes& axes, const Dims& walked, const Dims& rows) {
  const Dims& dims = operand.tensor.dims;
  if (!operand.arg) return dims == rows ? Reach::local_row : Reach::local_dense;
  if (use == Use::total) return Reach::column;
  if (use == Use::input && product(dims) == 1) return Reach::scalar;
  if (dims == walked) return Reach::dense;
  if (dims == rows) return Reach::slotted;
  const auto is_along = [&](const Axis& axis) { return rows[axis.dim] != walked[axis.dim]; };
  const auto varies = [&](const Axis& axis) { return dims[axis.dim] != 1; };
  if (std::ranges::equal(dims, rows, std::less_equal())) {
    return varies(*std::ranges::find_if_not(axes, is_along)) ? Reach::slotted : Reach::scalar;
  }
  const std::int64_t length = product(walked) / product(rows);
  if (std::ranges::max(dims) == length && product(dims) == length) return Reach::column;
  return varies(axes.front()) ? Reach::dense : Reach::scalar;
}

// Empty if a RowGeometry can't describe how the rows lie.
std::optional<RowGeometry> row_geometry(const Axes& axes, const Dims& walked, const Dims& rows) {
  std::vector<Loop> spans;  // The loops that run along a row.
  std::vector<Loop> groups;
  for (const Axis& axis : axes) add_loop(rows[axis.dim] == walked[axis.dim] ? groups : spans, {axis.size, axis.stride});
  // Vectors run along the first axis, so every operand must be consecutive there.
  if (spans.empty() || axes.front().stride.a != 1 || axes.front().stride.drifts()) return std::nullopt;
  const bool starts_along = spans[0].stride.a == 1;
  if (spans.size() > (starts_along ? 2U : 1U)) return std::nullopt;

  const std::int64_t length = product(walked) / product(rows);
  const std::int64_t padded_length = spans[0].count * (spans.size() == 2 ? spans[1].count : 1);
  // A row may have padding only if it is a single dimension, since only then does all the padding follow all the
  // elements.
  const bool one_dimension = std::ranges::count(walked, length) != std::ranges::count(rows, length);
  if (padded_length != length && !one_dimension) return std::nullopt;

  Loop neighbours{1, {spans[0].count, 1}};
  if (!groups.empty() && groups.front().stride.a <= max_pitch) {
    neighbours = groups.front();
    groups.erase(groups.begin());
  }
  const Position piece_stride = spans.back().stride * (starts_along && spans.size() == 1 ? 0 : 1);
  const std::int64_t piece = piece_stride.a == 0 ? length : starts_along ? spans[0].count : 1;
  return RowGeometry{length, piece, piece_stride, neighbours, groups};
}

// How many elements a batch takes in the slab. If the lanes run along rows, each piece of a row is padded to whole
// vectors.
std::int64_t local_elements(const RowGeometry& geometry, const Batching& batching, int lanes) {
  if (batching.lanes == Rowwise::Lanes::across) return batching.rows * geometry.length;
  return batching.rows * divide_up(geometry.length, geometry.piece) * next_multiple(geometry.piece, lanes);
}

}  // namespace

RowOperands reach_operands(Planning& planning, Operands operands, const TensorDesc& walked, const Dims& rows) {
  const TensorDesc of_rows = reduced_to(walked, rows, walked.type);
  Axes axes = number_slots(walked, of_rows, walked.type).of_walked;
  TensorDesc columns{walked.dims, walked.type, {walked.layout.order, {}}};
  std::ranges::transform(walked.dims, rows, columns.dims.begin(), std::divides());
  bool sums_padding = false;
  for (auto& [id, binding] : operands) {
    const Dims& dims = planning.tensor(id).dims;
    binding.reach = reach_of(planning.computation()[id], binding.use, axes, walked.dims, rows);
    sums_padding |=
        binding.use == Use::total && binding.reach == Reach::column && elements_of(of_rows) != product(rows);
    if (!planning.is_argument(id) || binding.use == Use::total) continue;
    const bool ready =
        binding.use == Use::input && binding.reach != Reach::dense && product(rows) >= min_uses_to_prepare;
    if (binding.reach == Reach::column || (binding.reach == Reach::scalar && product(dims) == 1)) {
      choose_place(planning, binding, {dims, walked.type, columns.layout}, {.ready = ready});
      continue;
    }
    // Rows that are padding are computed too.
    choose_place(planning, binding, reduced_to(walked, dims, walked.type), {.padding = true, .ready = ready});
    follow(planning, binding, axes, walked);
  }
  RowOperands reached{std::move(operands), {columns, {}, product(walked.dims)}, axes.front().stride * 0};
  // No geometry, which rules this layout out, if rows of padding would be added into totals of columns, or if an
  // operand with strides of its own would have to be followed through padding.
  if (sums_padding || (has_tracks(axes) && elements_of(walked) != product(walked.dims))) return reached;
  reached.geometry = row_geometry(axes, walked.dims, rows);
  return reached;
}

std::vector<Routine> bind_operands(Planning& planning, RowOperands& reached, const Batching& batching, Rowwise& rowwise,
                                   std::int64_t& slab_bytes) {
  const int lanes = planning.shape(reached.columns.tensor.type).lanes();
  const auto in_slab = [&](DataType type) {
    const std::int64_t bytes = table_bytes(local_elements(rowwise.geometry, batching, lanes), type);
    return View{slab_buffer, std::exchange(slab_bytes, slab_bytes + bytes), type};
  };
  std::vector<Routine> beginning;
  for (auto& [id, binding] : reached.operands) {
    const std::optional<OperandId> host = batching.uses_hosts ? planning.computation()[id].host : std::nullopt;
    if (host && reached.operands.at(*host).view.type == binding.view.type) {
      binding.reach = Reach::dense;
      binding.view = reached.operands.at(*host).view;
    } else if (binding.reach == Reach::local_dense) {
      binding.view = in_slab(binding.view.type);
    } else if (binding.reach == Reach::local_row) {
      binding.view.byte_offset = rowwise.stack_bytes;
      rowwise.stack_bytes += static_cast<int>(table_bytes(next_multiple(batching.rows, lanes), binding.view.type));
    } else if (binding.use == Use::total) {
      const bool pours = reached.columns.served / rowwise.geometry.length > max_register_additions;
      if (pours) rowwise.batches_per_pour = max_register_additions / batching.rows;
      const TallyChoice choice{pours ? Tally::compensated : Tally::combine, pours};
      beginning.push_back(bind_total_in_slab(planning, binding, reached.columns, choice, slab_bytes));
    } else {
      bring_in(planning, binding);
    }
    if (batching.turns && binding.reach == Reach::dense) {
      rowwise.turned.push_back({binding, in_slab(binding.view.type)});
      binding.reach = Reach::local_dense;
      binding.view = rowwise.turned.back().local;
    }
  }
  return beginning;
}

}  // namespace benchjit::engine
