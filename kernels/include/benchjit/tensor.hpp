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

// In memory, the dimensions are nested as in `order`, and the `blocks` come inside them all. Both lists are outermost
// first. A blocked dimension is padded to a whole number of its blocks. `aBcd16b` is order {0, 1, 2, 3} with the block
// {1, 16}.
struct Layout {
  std::vector<std::size_t> order;
  std::vector<Block> blocks;
  // Each dimension's stride in elements, for a view: a tensor with gaps, which can't have blocks. Empty for a dense
  // tensor.
  Dims strides{};

  bool operator==(const Layout&) const = default;
};

// Reads a oneDNN format tag (`abx`, `aBx16b`, `nChw8c`, ...). For a bad tag it throws std::invalid_argument, whose
// message says what was expected.
Layout layout_from_tag(std::string_view tag, std::size_t rank);

// The layout `abx`, which has the dimensions in their own order.
Layout plain_layout(std::size_t rank);

// The layout with these strides, in elements. It is dense if they leave no gaps. No elements may overlap: each stride
// must be at least the span of the dimensions with smaller strides, unless its own dimension is 1. Throws
// std::invalid_argument as `validate` does.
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

// It includes padding. For a view, it is the largest stride times its dimension, leaving out dimensions of 1.
std::size_t size_in_bytes(const TensorDesc& tensor);

}  // namespace benchjit
