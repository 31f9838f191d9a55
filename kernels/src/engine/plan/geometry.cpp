#include "engine/plan/geometry.hpp"

#include <algorithm>
#include <vector>

#include "engine/plan/axes.hpp"

namespace benchjit::engine {

std::optional<RowGeometry> row_geometry(const TensorDesc& walked, const Dims& rows) {
  // Axes along a row that follow one another in memory, as one loop.
  std::vector<Loop> spans;
  for (const Axis& axis : axes_of(walked)) {
    if (rows[axis.dim] == walked.dims[axis.dim]) continue;
    if (!spans.empty() && spans.back().count * spans.back().stride.a == axis.stride.a) {
      spans.back().count *= axis.size;
    } else {
      spans.push_back({axis.size, axis.stride});
    }
  }
  if (spans.empty() || spans.size() > 2 || (spans.size() == 2 && spans[0].stride.a != 1)) return std::nullopt;

  const std::int64_t length = product(walked.dims) / product(rows);
  const std::int64_t padded_length = spans[0].count * (spans.size() == 2 ? spans[1].count : 1);
  // Only along a single dimension does all the padding come after all the elements.
  const bool one_dimension = std::ranges::count(walked.dims, length) != std::ranges::count(rows, length);
  if (padded_length != length && !one_dimension) return std::nullopt;

  const std::int64_t elements = elements_of(walked);
  const Loop& outer = spans.back();
  if (outer.stride.a == 1) return RowGeometry{length, length, 0, outer.count, elements / outer.count};
  const std::int64_t piece = spans.size() == 2 ? spans[0].count : 1;
  const std::int64_t neighbours = outer.stride.a / piece;
  const std::int64_t group_elements = outer.count * outer.stride.a;
  const Loop groups{elements / group_elements, {group_elements, neighbours}};
  return RowGeometry{length, piece, outer.stride.a, piece, neighbours, groups};
}

Layout with_consecutive_rows(const TensorDesc& walked, const Dims& rows) {
  Layout layout{walked.layout.order, {}};
  std::stable_partition(layout.order.begin(), layout.order.end(),
                        [&](std::size_t dim) { return rows[dim] == walked.dims[dim]; });
  return layout;
}

}  // namespace benchjit::engine
