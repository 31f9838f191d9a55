#include "reference/core/layout.hpp"

#include <algorithm>
#include <functional>
#include <numeric>

namespace benchjit::reference {

Layout::Layout(Index dims, std::span<const std::size_t> order, std::span<const Block> blocks)
    : dims_(std::move(dims)), order_(order.begin(), order.end()), block_sizes_(dims_.size(), 1) {
  const auto add_outer_axis = [&](std::size_t dim, std::int64_t extent) {
    if (extent != 1) axes_.push_back({dim, extent, block_sizes_[dim], size_});
    size_ *= extent;
  };
  axes_.reserve(order.size() + blocks.size());
  std::for_each(blocks.rbegin(), blocks.rend(), [&](const Block& block) {
    add_outer_axis(block.dim, block.size);
    block_sizes_[block.dim] *= block.size;
  });
  std::for_each(order.rbegin(), order.rend(), [&](std::size_t dim) {
    add_outer_axis(dim, (dims_[dim] + block_sizes_[dim] - 1) / block_sizes_[dim]);
  });
  std::reverse(axes_.begin(), axes_.end());
}

Layout Layout::rows_along(std::size_t dim) const {
  Index dims = dims_;
  dims[dim] = 1;
  return plain(std::move(dims));
}

std::int64_t Layout::elements() const {
  return std::accumulate(dims_.begin(), dims_.end(), std::int64_t{1}, std::multiplies<>());
}

std::int64_t Layout::offset_along(std::size_t dim, std::int64_t position) const {
  std::int64_t offset = 0;
  if (position == 0) return offset;
  for (const Axis& axis : axes_) {
    if (axis.dim != dim || position < axis.step) continue;
    // A dimension's innermost axis needs no division.
    if (axis.step == 1) return offset + position * axis.stride;
    offset += position / axis.step * axis.stride;
    position %= axis.step;
  }
  return offset;
}

std::int64_t Layout::offset_of(const Index& index) const {
  std::int64_t offset = 0;
  for (std::size_t dim = 0; dim < dims_.size(); ++dim) offset += offset_along(dim, index[dim]);
  return offset;
}

std::int64_t Layout::broadcast_offset_of(const Index& index) const {
  std::int64_t offset = 0;
  for (std::size_t dim = 0; dim < dims_.size(); ++dim) offset += dims_[dim] == 1 ? 0 : offset_along(dim, index[dim]);
  return offset;
}

Index Layout::index_of(std::int64_t offset) const {
  Index index(dims_.size(), 0);
  for (const Axis& axis : axes_) index[axis.dim] += offset / axis.stride % axis.extent * axis.step;
  return index;
}

bool Layout::is_padding(const Index& index) const {
  return !std::equal(index.begin(), index.end(), dims_.begin(), std::less<>());
}

Layout row_major(Index dims) {
  std::vector<std::size_t> order(dims.size());
  std::iota(order.begin(), order.end(), 0);
  return {std::move(dims), order};
}

}  // namespace benchjit::reference
