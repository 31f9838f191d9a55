#include "engine/plan/slots.hpp"

#include <vector>

namespace benchjit::engine {

Slots number_slots(const TensorDesc& walked, const TensorDesc& varying, DataType computed) {
  const Dims walked_padded = padded_dims(walked);
  const Dims varying_padded = padded_dims(varying);
  // A dimension of 1 may count as either. Where both tensors pad it alike it varies, so that their layouts can agree.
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

std::vector<Nest> with_repeats(const Nest& nest, const Repeats& repeats) {
  const std::int64_t long_row = repeats.row * repeats.count;
  const std::int64_t long_rows = nest.loops[1].count / repeats.count;
  const std::int64_t left_over = nest.loops[1].count % repeats.count * repeats.row;
  const Position both{1, 1};

  std::vector<Nest> nests(left_over == 0 ? 1 : 2);
  nests[0].loops = {Loop{long_row, both}, Loop{long_rows, {long_row, 0}}};
  if (left_over != 0) {
    nests[1].origin.a = long_row * long_rows;
    nests[1].loops = {Loop{left_over, both}};
  }
  for (auto outer = nest.loops.begin() + 2; outer != nest.loops.end(); ++outer) {
    for (Nest& part : nests) part.loops.push_back({outer->count, {outer->stride.a, outer->stride.b * repeats.count}});
  }
  return nests;
}

Axes repeated_axes(const TensorDesc& table, const Repeats& repeats) {
  Axes axes = axes_of(table);
  for (Axis& axis : axes) axis.stride.a *= axis.stride.a >= repeats.row ? repeats.count : 1;
  return axes;
}

}  // namespace benchjit::engine
