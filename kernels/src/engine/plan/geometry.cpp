#include "engine/plan/geometry.hpp"

#include <algorithm>

namespace benchjit::engine {

std::optional<RowGeometry> row_geometry(const Axes& axes, const Dims& walked, const Dims& rows) {
  std::vector<Loop> spans;  // Along a row.
  std::vector<Loop> groups;
  for (const Axis& axis : axes) add_loop(rows[axis.dim] == walked[axis.dim] ? groups : spans, {axis.size, axis.stride});
  // Vectors run along the first axis, so every operand must keep step there.
  if (spans.empty() || axes.front().stride.a != 1 || axes.front().stride.drifts()) return std::nullopt;
  const bool starts_along = spans[0].stride.a == 1;
  if (spans.size() > (starts_along ? 2U : 1U)) return std::nullopt;

  const std::int64_t length = product(walked) / product(rows);
  const std::int64_t padded_length = spans[0].count * (spans.size() == 2 ? spans[1].count : 1);
  // Only along a single dimension does all the padding come after all the elements.
  const bool one_dimension = std::ranges::count(walked, length) != std::ranges::count(rows, length);
  if (padded_length != length && !one_dimension) return std::nullopt;

  // The rows of a batch are reached by 32-bit displacements.
  constexpr std::int64_t max_pitch = std::int64_t{1} << 24;
  Loop neighbours{1, {spans[0].count, 1}};
  if (!groups.empty() && groups.front().stride.a <= max_pitch) {
    neighbours = groups.front();
    groups.erase(groups.begin());
  }
  const Position piece_stride = spans.back().stride * (starts_along && spans.size() == 1 ? 0 : 1);
  const std::int64_t piece = piece_stride.a == 0 ? length : starts_along ? spans[0].count : 1;
  return RowGeometry{length, piece, piece_stride, neighbours, groups};
}

Layout with_consecutive_rows(const TensorDesc& walked, const Dims& rows) {
  Layout layout{walked.layout.order, {}};
  std::stable_partition(layout.order.begin(), layout.order.end(),
                        [&](std::size_t dim) { return rows[dim] == walked.dims[dim]; });
  return layout;
}

}  // namespace benchjit::engine
