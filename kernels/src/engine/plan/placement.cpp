#include "engine/plan/placement.hpp"

#include <algorithm>
#include <array>

#include "engine/plan/steps.hpp"
#include "engine/plan/transfers.hpp"

namespace benchjit::engine {

namespace {

TensorDesc packed(const TensorDesc& tensor) { return reduced_to(tensor, tensor.dims, tensor.type); }

// For each axis, by how many elements the tensor's stride exceeds that of the index which `reach` names.
Dims drifts_of(const TensorDesc& tensor, Reach reach, const Axes& axes, const Dims& dims) {
  Dims drifts;
  for (const std::optional<std::int64_t> stride : strides_along(axes, dims, tensor)) {
    const Position& shared = axes[drifts.size()].stride;
    const std::int64_t of_index = reach == Reach::dense ? shared.a : reach == Reach::slotted ? shared.b : 0;
    drifts.push_back(stride.value_or(of_index) - of_index);
  }
  return drifts;
}

std::size_t axes_in_step(const Dims& drifts) {
  const auto first = std::ranges::find_if(drifts, [](std::int64_t drift) { return drift != 0; });
  return static_cast<std::size_t>(first - drifts.begin());
}

}  // namespace

Slots number_slots(const TensorDesc& walked, const TensorDesc& varying, DataType computed) {
  const Dims walked_padded = padded_dims(walked);
  const Dims varying_padded = padded_dims(varying);
  // A dimension of 1 may count as varying or as broadcast. It varies if both tensors pad it alike, so that their
  // layouts can agree.
  const auto varies = [&](std::size_t dim) {
    return varying.dims[dim] != 1 || (walked.dims[dim] == 1 && varying_padded[dim] == walked_padded[dim]);
  };
  Slots slots{axes_of(walked), {varying.dims, computed, {walked.layout.order, walked.layout.blocks}}};
  std::erase_if(slots.table.layout.blocks, [&](const Block& block) { return !varies(block.dim); });
  std::int64_t stride = 1;
  for (Axis& axis : slots.of_walked) {
    if (!varies(axis.dim)) continue;
    axis.stride.b = stride;
    stride *= axis.size;
  }
  return slots;
}

bool lies_in_order(const TensorDesc& own, const TensorDesc& wanted, Demands demands) {
  if (is_scattered(own) && !is_scattered(wanted)) return false;
  if (is_view(own) || is_view(wanted)) return lies_in_order(packed(own), packed(wanted), demands);
  return demands.padding ? same_places(own, wanted) : same_offsets(own, wanted);
}

void choose_place(Planning& planning, Binding& binding, const TensorDesc& wanted, Demands demands) {
  const TensorDesc& own = planning.tensor(binding.operand);
  const bool converts = demands.ready && (own.type != wanted.type || binding.prepare);
  if (!converts && lies_in_order(own, wanted, demands)) return;
  const DataType type = converts || binding.prepare ? wanted.type : own.type;
  binding.stand_in = planning.stand_in(binding.operand, reduced_to(wanted, wanted.dims, type));
}

Reach best_reach(const Axes& axes, const Dims& dims, const TensorDesc& tensor, bool may_gather) {
  const auto in_step = [&](Reach reach) { return axes_in_step(drifts_of(tensor, reach, axes, dims)); };
  const Reach best = std::ranges::max(std::array{Reach::slotted, Reach::dense, Reach::scalar}, {}, in_step);
  const bool cuts_short = in_step(best) < axes.size() && axes[in_step(best)].stride.a < min_cut_run;
  return may_gather && cuts_short ? Reach::gathered : best;
}

void follow(const Planning& planning, Binding& binding, Axes& axes, const TensorDesc& walked) {
  const TensorDesc& tensor = planning.tensor(binding.stand_in.value_or(binding.operand));
  if (binding.reach == Reach::dense && tensor.dims == walked.dims && tensor.layout == walked.layout) return;
  const Dims drifts = drifts_of(tensor, binding.reach, axes, walked.dims);
  if (axes_in_step(drifts) == axes.size()) return;
  binding.view.track = axes.front().stride.drift.size();
  for (std::size_t index = 0; index < axes.size(); ++index) {
    axes[index].stride.drift.push_back(drifts[index] * bytes_of(tensor.type));
  }
}

void bring_in(Planning& planning, Binding& binding) {
  const OperandId place = binding.stand_in.value_or(binding.operand);
  if (!same_offsets(planning.tensor(binding.operand), planning.tensor(place))) planning.note_repacking();
  if (binding.stand_in && binding.use == Use::input) {
    if (!planning.is_placed(place)) plan_copy(planning, binding.operand, place);
    binding.prepare = nullptr;
  }
  const View start = planning.view(place);
  binding.view = {start.buffer, start.byte_offset, start.type, binding.view.track};
}

void take_out(Planning& planning, const Binding& output) {
  if (output.stand_in) return plan_copy(planning, *output.stand_in, output.operand);
  const TensorDesc& tensor = planning.tensor(output.operand);
  const std::int64_t bytes = (elements_of(tensor) - product(tensor.dims)) * bytes_of(tensor.type);
  planning.add_stage(plan_zero_padding(planning, output.operand, axes_of(tensor)), planning.sharing_of(2 * bytes));
}

}  // namespace benchjit::engine
