// Restates the kernels' descriptions in the reference's own terms. The two share no code.
#pragma once

#include <array>
#include <cstddef>
#include <vector>

#include "benchjit/tensor.hpp"
#include "driver/model/result.hpp"
#include "reference/core/layout.hpp"
#include "reference/core/numbers.hpp"

namespace benchjit::driver {

constexpr reference::Type to_reference(DataType type) {
  using enum reference::Type;
  constexpr std::array<reference::Type, data_type_table.size()> in_table_order{f32, bf16, f16,     s32,     s8,  u8,
                                                                               f64, s64,  f8_e5m2, f8_e4m3, u32, u64};
  return in_table_order[static_cast<std::size_t>(type)];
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
