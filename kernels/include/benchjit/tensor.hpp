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

  bool operator==(const Layout&) const = default;
};

// Reads a oneDNN format tag (`abx`, `aBx16b`, `nChw8c`, ...). Throws std::invalid_argument with what would be right.
Layout layout_from_tag(std::string_view tag, std::size_t rank);

struct TensorDesc {
  Dims dims;
  DataType type = DataType::f32;
  Layout layout;

  bool operator==(const TensorDesc&) const = default;
};

// Throws std::invalid_argument for a bad rank, dimension, type or layout, or a size that overflows.
void validate(const TensorDesc& tensor);

Dims padded_dims(const TensorDesc& tensor);

// With padding.
std::size_t size_in_bytes(const TensorDesc& tensor);

}  // namespace benchjit
