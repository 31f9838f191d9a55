#include "benchjit/tensor.hpp"

#include <algorithm>
#include <functional>
#include <numeric>
#include <stdexcept>
#include <string>

#include "known.hpp"

namespace benchjit {
namespace {

// Leaves room to add offsets, and to widen one-byte elements to eight, without overflow.
constexpr std::int64_t max_bytes = std::int64_t{1} << 59;

std::int64_t checked_product(std::int64_t a, std::int64_t b) {
  std::int64_t product = 0;
  if (__builtin_mul_overflow(a, b, &product) || product > max_bytes) {
    throw std::invalid_argument("the tensor's size overflows: it must stay below 2^59 bytes");
  }
  return product;
}

std::vector<std::size_t> by_falling_stride(const Dims& strides) {
  std::vector<std::size_t> order(strides.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater<>(), [&](std::size_t dim) { return strides[dim]; });
  return order;
}

void validate_stride_count(const Dims& dims, const Dims& strides) {
  if (strides.size() == dims.size()) return;
  throw std::invalid_argument("the strides are of rank " + std::to_string(strides.size()) +
                              ", but the tensor is of rank " + std::to_string(dims.size()));
}

void validate_strides(const TensorDesc& view) {
  const Dims& strides = view.layout.strides;
  validate_stride_count(view.dims, strides);
  if (!view.layout.blocks.empty()) throw std::invalid_argument("a layout can't have both strides and blocks");
  if (std::ranges::min(strides) < 0) throw std::invalid_argument("a stride is negative");
  if (std::ranges::min(view.dims) == 0) return;
  std::int64_t span = 1;
  for (std::vector<std::size_t> left = by_falling_stride(strides); !left.empty(); left.pop_back()) {
    const std::size_t dim = left.back();
    if (view.dims[dim] == 1) continue;
    if (strides[dim] < span) {
      throw std::invalid_argument("the strides make elements overlap or interleave: that of dimension " +
                                  std::to_string(dim) + " is " + std::to_string(strides[dim]) +
                                  ", but must be at least " + std::to_string(span));
    }
    checked_product(checked_product(strides[dim], view.dims[dim]), bytes_of(view.type));
    span += (view.dims[dim] - 1) * strides[dim];
  }
}

}  // namespace

Layout plain_layout(std::size_t rank) {
  Layout layout{std::vector<std::size_t>(rank), {}};
  std::iota(layout.order.begin(), layout.order.end(), 0);
  return layout;
}

Layout strided_layout(const Dims& dims, const Dims& strides) {
  validate_stride_count(dims, strides);
  TensorDesc view{dims, DataType::u8, {by_falling_stride(strides), {}, strides}};
  validate(view);
  if (size_in_bytes(view) == size_in_bytes({dims, view.type, {view.layout.order, {}}})) view.layout.strides.clear();
  return view.layout;
}

void validate(const TensorDesc& tensor) {
  const std::size_t rank = tensor.dims.size();
  if (rank < 1 || rank > max_rank) {
    throw std::invalid_argument("the rank is " + std::to_string(rank) + ", but must be 1 to " +
                                std::to_string(max_rank));
  }
  if (std::ranges::min(tensor.dims) < 0) throw std::invalid_argument("a dimension is negative");
  if (!std::ranges::is_permutation(tensor.layout.order, plain_layout(rank).order)) {
    throw std::invalid_argument("the layout's order must name each dimension once");
  }
  if (tensor.layout.blocks.size() > max_blocks) {
    throw std::invalid_argument("the layout has more than " + std::to_string(max_blocks) + " blocks");
  }
  for (const Block& block : tensor.layout.blocks) {
    if (block.dim >= rank || block.size < 1) {
      throw std::invalid_argument("a block must be of one of the tensor's dimensions, and of size 1 or more");
    }
  }
  // An empty tensor has strides too.
  std::int64_t bytes = bytes_of(known(tensor.type));
  for (const std::int64_t dim : padded_dims(tensor)) bytes = checked_product(bytes, std::max<std::int64_t>(dim, 1));
  if (!tensor.layout.strides.empty()) validate_strides(tensor);
}

Dims padded_dims(const TensorDesc& tensor) {
  Dims padded(tensor.dims.size(), 1);
  for (const Block& block : tensor.layout.blocks) padded[block.dim] = checked_product(padded[block.dim], block.size);
  for (std::size_t dim = 0; dim < padded.size(); ++dim) {
    const std::int64_t size = tensor.dims[dim];
    padded[dim] = checked_product(size / padded[dim] + (size % padded[dim] != 0 ? 1 : 0), padded[dim]);
  }
  return padded;
}

std::size_t size_in_bytes(const TensorDesc& tensor) {
  const Dims padded = padded_dims(tensor);
  std::int64_t elements = std::accumulate(padded.begin(), padded.end(), std::int64_t{1}, checked_product);
  for (std::size_t dim = 0; elements != 0 && dim < std::min(padded.size(), tensor.layout.strides.size()); ++dim) {
    if (padded[dim] > 1) elements = std::max(elements, checked_product(padded[dim], tensor.layout.strides[dim]));
  }
  if (is_four_bit(tensor.type)) elements = (elements + 1) / 2;
  return static_cast<std::size_t>(checked_product(elements, bytes_of(known(tensor.type))));
}

}  // namespace benchjit
