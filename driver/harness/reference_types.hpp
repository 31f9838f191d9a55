// Restates the kernels' descriptions in the reference's own terms. The two share no code.
#pragma once

#include <cstddef>
#include <vector>

#include "benchjit/tensor.hpp"
#include "driver/model/result.hpp"
#include "reference/core/layout.hpp"
#include "reference/core/numbers.hpp"

namespace benchjit::driver {

constexpr reference::Type to_reference(DataType type) {
  static_assert(static_cast<int>(DataType::u64) == static_cast<int>(reference::Type::u64));
  return static_cast<reference::Type>(type);
}

inline reference::Layout to_reference(const TensorDesc& tensor) {
  std::vector<reference::Block> blocks;
  blocks.reserve(tensor.layout.blocks.size());
  for (const Block& block : tensor.layout.blocks) blocks.push_back({block.dim, block.size});
  return {tensor.dims, tensor.layout.order, blocks};
}

inline Value to_value(const reference::Number& number) {
  if (reference::is_floating(number.type)) return number.value();
  if (number.type == reference::Type::u64) return number.bits;
  return number.ordinal();
}

}  // namespace benchjit::driver
