// A tensor's shape, element type and arrangement in memory.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "benchjit/data_type.hpp"

namespace benchjit {

inline constexpr std::size_t max_rank = 8;
inline constexpr std::size_t max_blocks = 12;

using Dims = std::vector<std::int64_t>;

struct Block {
  std::size_t dim;
  std::int64_t size;

  bool operator==(const Block&) const = default;
};

// The dimensions in `order`, then the `blocks`, both outermost first. A blocked dimension is padded to a whole
// number of its blocks. `aBcd16b` is order {0, 1, 2, 3} with the block {1, 16}.
struct Layout {
  std::vector<std::size_t> order;
  std::vector<Block> blocks;
  // For a view, which has gaps and no blocks: each dimension's stride, in elements. Empty for a dense tensor.
  Dims strides{};

  bool operator==(const Layout&) const = default;
};

// Reads a oneDNN format tag (`abx`, `aBx16b`, `nChw8c`, ...). Throws std::invalid_argument with what would be right.
Layout layout_from_tag(std::string_view tag, std::size_t rank);

// Orders the dimensions by falling stride, and keeps the strides only if they leave gaps. Each stride must step over
// all that the smaller ones span, unless its dimension is 1. Throws std::invalid_argument as `validate` does.
Layout strided_layout(const Dims& dims, const Dims& strides);

struct TensorDesc {
  Dims dims;
  DataType type = DataType::f32;
  Layout layout;

  bool operator==(const TensorDesc&) const = default;
};

// Throws std::invalid_argument for a bad rank, dimension, type or layout, or a size that overflows.
void validate(const TensorDesc& tensor);

Dims padded_dims(const TensorDesc& tensor);

// With padding. For a view, the largest stride times its dimension, among those above 1.
std::size_t size_in_bytes(const TensorDesc& tensor);

}  // namespace benchjit
