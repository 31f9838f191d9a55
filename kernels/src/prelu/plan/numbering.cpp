#include "prelu/plan/numbering.hpp"

#include <algorithm>

namespace benchjit::prelu {

Slots number_slots(const PreluDesc& desc) {
  const Dims source_padded = padded_dims(desc.src);
  const Dims weights_padded = padded_dims(desc.weights);
  // A dimension of 1 may count as either. Where both tensors pad it alike it varies, so that their layouts can agree.
  const auto varies = [&](std::size_t dim) {
    return desc.weights.dims[dim] != 1 || (desc.src.dims[dim] == 1 && weights_padded[dim] == source_padded[dim]);
  };
  Slots slots;
  slots.of_source = axes_of(desc.src);
  for (Axis& axis : slots.of_source) {
    if (!varies(axis.dim)) continue;
    axis.stride.b = slots.count;
    slots.axes.push_back({axis.dim, axis.size, axis.unit, {slots.count, 0}});
    slots.count *= axis.size;
  }
  const std::optional<Axes> common = common_axes(axes_of(desc.weights), slots.axes, desc.weights.dims);
  slots.match_weights =
      common && std::ranges::all_of(*common, [](const Axis& axis) { return axis.stride.a == axis.stride.b; });
  return slots;
}

}  // namespace benchjit::prelu
