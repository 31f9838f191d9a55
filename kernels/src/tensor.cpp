#include "benchjit/tensor.hpp"

#include <algorithm>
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

}  // namespace

void validate(const TensorDesc& tensor) {
  const std::size_t rank = tensor.dims.size();
  if (rank < 1 || rank > max_rank) {
    throw std::invalid_argument("the rank is " + std::to_string(rank) + ", but must be 1 to " +
                                std::to_string(max_rank));
  }
  if (std::ranges::min(tensor.dims) < 0) throw std::invalid_argument("a dimension is negative");
  std::vector<std::size_t> every_dim(rank);
  std::iota(every_dim.begin(), every_dim.end(), 0);
  if (!std::ranges::is_permutation(tensor.layout.order, every_dim)) {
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
  return static_cast<std::size_t>(
      std::accumulate(padded.begin(), padded.end(), std::int64_t{bytes_of(known(tensor.type))}, checked_product));
}

}  // namespace benchjit
