#include "engine/plan/axes.hpp"

#include <algorithm>
#include <functional>
#include <numeric>

namespace benchjit::engine {
namespace {

struct Range {
  std::int64_t first;
  std::int64_t count;
};

// A range for each axis.
using Box = std::vector<Range>;

Box whole_box(const Axes& axes) {
  Box box;
  box.reserve(axes.size());
  for (const Axis& axis : axes) box.push_back({0, axis.size});
  return box;
}

enum class Side : std::uint8_t { below, from };

// Appends the parts of `box` in which the index in `dim` is below `size`, or is that or more. It goes digit by digit
// from the top, as one would list the numbers below 345: 0 to 299, then 300 to 339, then 340 to 344.
void cut(const Axes& axes, Box box, std::size_t dim, std::int64_t size, Side side, Innermost innermost,
         std::vector<Box>& parts) {
  const auto is_of_dim = [&](const Axis& axis) { return axis.dim == dim; };
  if (side == Side::below && std::ranges::none_of(axes, is_of_dim)) return parts.push_back(std::move(box));
  for (std::size_t index = axes.size(); index-- > 0 && size != 0;) {
    const Axis& axis = axes[index];
    if (axis.dim != dim) continue;
    const std::int64_t digit = size / axis.unit;
    const std::int64_t first_beyond = divide_up(size, axis.unit);
    box[index] = side == Side::below ? Range{0, digit} : Range{first_beyond, axis.size - first_beyond};
    const bool kept_whole = side == Side::from && index == 0 && innermost == Innermost::whole;
    if (box[index].count > 0 && !kept_whole) parts.push_back(box);
    box[index] = {digit, 1};
    size %= axis.unit;
  }
}

Nest nest_of(const Axes& axes, const Box& box, Innermost innermost) {
  Nest nest;
  for (std::size_t index = 0; index < axes.size(); ++index) {
    Loop loop{box[index].count, axes[index].stride};
    nest.origin = nest.origin + loop.stride * box[index].first;
    if (index == 0 && innermost == Innermost::whole) {
      nest.padding = axes[0].size - loop.count;
      loop.count = axes[0].size;
    }
    if (loop.count == 1) continue;
    const bool after_padding = nest.loops.size() == 1 && nest.padding != 0;
    after_padding ? nest.loops.push_back(loop) : add_loop(nest.loops, loop);
  }
  return nest;
}

std::vector<Nest> nests_of(const Axes& axes, const std::vector<Box>& boxes, Innermost innermost) {
  std::vector<Nest> nests;
  nests.reserve(boxes.size());
  for (const Box& box : boxes) nests.push_back(nest_of(axes, box, innermost));
  return nests;
}

// The axes of one dimension, lowest digit first. It leaves out an axis that only leads into padding, and one whose
// stride just continues the axis before it.
Axes digits_of(const Axes& axes, std::size_t dim, std::int64_t size) {
  Axes digits;
  for (const Axis& axis : axes) {
    if (axis.dim != dim || axis.unit >= size) continue;
    if (digits.empty() || axis.stride.a != digits.back().stride.a * (axis.unit / digits.back().unit)) {
      digits.push_back(axis);
    }
  }
  return digits;
}

std::int64_t stride_of(const Axes& digits, std::int64_t unit) {
  const auto holder =
      std::find_if(digits.rbegin(), digits.rend(), [&](const Axis& digit) { return digit.unit <= unit; });
  return holder->stride.a * (unit / holder->unit);
}

}  // namespace

Axes axes_of(const TensorDesc& tensor) {
  Axes axes;
  axes.reserve(tensor.dims.size() + tensor.layout.blocks.size());
  Dims units(tensor.dims.size(), 1);
  std::int64_t stride = 1;
  const auto add = [&](std::size_t dim, std::int64_t size) {
    if (size > 1) axes.push_back({dim, size, units[dim], {is_view(tensor) ? tensor.layout.strides[dim] : stride}});
    units[dim] *= size;
    stride *= size;
  };
  const Layout& layout = tensor.layout;
  std::for_each(layout.blocks.rbegin(), layout.blocks.rend(), [&](const Block& block) { add(block.dim, block.size); });
  std::for_each(layout.order.rbegin(), layout.order.rend(),
                [&](std::size_t dim) { add(dim, divide_up(tensor.dims[dim], units[dim])); });
  return axes;
}

std::optional<Axes> common_axes(const Axes& a, const Axes& b, const Dims& dims) {
  Axes common;
  for (std::size_t dim = 0; dim < dims.size(); ++dim) {
    const Axes a_digits = digits_of(a, dim, dims[dim]);
    const Axes b_digits = digits_of(b, dim, dims[dim]);
    Dims units;
    for (const Axis& digit : a_digits) units.push_back(digit.unit);
    for (const Axis& digit : b_digits) units.push_back(digit.unit);
    std::ranges::sort(units);
    units.erase(std::unique(units.begin(), units.end()), units.end());
    for (std::size_t index = 0; index < units.size(); ++index) {
      const std::int64_t unit = units[index];
      const bool is_top = index + 1 == units.size();
      if (!is_top && units[index + 1] % unit != 0) return std::nullopt;
      const std::int64_t size = divide_up(is_top ? dims[dim] : units[index + 1], unit);
      common.push_back({dim, size, unit, {stride_of(a_digits, unit), stride_of(b_digits, unit)}});
    }
  }
  std::ranges::sort(common, {}, [](const Axis& axis) { return axis.stride.a; });
  return common;
}

std::vector<std::optional<std::int64_t>> strides_along(const Axes& axes, const Dims& dims, const TensorDesc& tensor) {
  const Axes own = axes_of(tensor);
  std::vector<std::optional<std::int64_t>> strides;
  strides.reserve(axes.size());
  for (const Axis& axis : axes) {
    std::optional<std::int64_t>& stride = strides.emplace_back();
    if (axis.unit >= dims[axis.dim]) continue;
    stride = tensor.dims[axis.dim] == 1 ? 0 : stride_of(digits_of(own, axis.dim, dims[axis.dim]), axis.unit);
  }
  return strides;
}

void add_loop(std::vector<Loop>& loops, const Loop& loop) {
  if (!loops.empty() && loops.back().stride * loops.back().count == loop.stride) {
    loops.back().count *= loop.count;
  } else {
    loops.push_back(loop);
  }
}

bool same_offsets(const TensorDesc& a, const TensorDesc& b) {
  if (a.dims != b.dims) return false;
  if (a.layout == b.layout) return true;
  const std::optional<Axes> common = common_axes(axes_of(a), axes_of(b), a.dims);
  return common && std::ranges::all_of(*common, [](const Axis& axis) { return axis.stride.a == axis.stride.b; });
}

bool same_places(const TensorDesc& a, const TensorDesc& b) {
  return same_offsets(a, b) && (a.layout == b.layout || elements_of(a) == elements_of(b));
}

std::int64_t product(const Dims& dims) {
  return std::accumulate(dims.begin(), dims.end(), std::int64_t{1}, std::multiplies());
}

std::vector<Nest> element_nests(const Axes& axes, const Dims& dims, Innermost innermost) {
  std::vector<Box> boxes{whole_box(axes)};
  for (std::size_t dim = 0; dim < dims.size(); ++dim) {
    std::vector<Box> parts;
    for (Box& box : boxes) cut(axes, std::move(box), dim, dims[dim], Side::below, innermost, parts);
    boxes = std::move(parts);
  }
  return nests_of(axes, boxes, innermost);
}

std::vector<Nest> padding_nests(const Axes& axes, const Dims& dims, Innermost innermost) {
  std::vector<Box> boxes;
  for (std::size_t dim = 0; dim < dims.size(); ++dim) {
    cut(axes, whole_box(axes), dim, dims[dim], Side::from, innermost, boxes);
  }
  return nests_of(axes, boxes, Innermost::split);
}

}  // namespace benchjit::engine
