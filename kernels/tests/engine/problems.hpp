// Descriptions for tests: named ones, and random ones that reach every corner of the planner.
#pragma once

#include <rapidcheck.h>

#include <algorithm>
#include <numeric>
#include <ostream>
#include <string_view>

#include "benchjit/tensor.hpp"

namespace benchjit {

inline TensorDesc tensor(Dims dims, std::string_view tag, DataType type = DataType::f32) {
  const Layout layout = layout_from_tag(tag, dims.size());
  return {std::move(dims), type, layout};
}

inline std::ostream& operator<<(std::ostream& out, const TensorDesc& desc) {
  for (const std::int64_t dim : desc.dims) out << dim << ' ';
  for (const std::size_t dim : desc.layout.order) out << static_cast<char>('a' + dim);
  for (const Block& block : desc.layout.blocks) out << block.size << static_cast<char>('a' + block.dim);
  for (const std::int64_t stride : desc.layout.strides) out << ' ' << stride;
  return out << ' ' << name(desc.type);
}

template <class Integer>
Integer any_below(Integer end) {
  return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange<Integer>(0, end));
}

inline Layout any_layout(std::size_t rank) {
  Layout layout{std::vector<std::size_t>(rank), {}};
  std::iota(layout.order.begin(), layout.order.end(), 0);
  for (std::size_t index = 1; index < rank; ++index) std::swap(layout.order[index], layout.order[any_below(index + 1)]);
  constexpr std::array block_sizes{2, 3, 4, 8, 8, 16, 16, 16, 24, 70};
  for (int blocks = any_below(5) - 2; blocks > 0; --blocks) {
    layout.blocks.push_back({any_below(rank), block_sizes[any_below(block_sizes.size())]});
  }
  return layout;
}

template <class Items>
auto any_of(const Items& items) {
  return *(std::begin(items) + any_below(std::ssize(items)));
}

inline constexpr std::array ordinary_types{DataType::f32, DataType::bf16, DataType::f16,     DataType::s32,
                                           DataType::s8,  DataType::u8,   DataType::f8_e5m2, DataType::f8_e4m3};

inline constexpr std::array test_types{DataType::f32, DataType::bf16, DataType::s8};

inline Dims any_dims(std::int64_t max_elements) {
  Dims dims;
  const std::size_t rank = 1 + any_below<std::size_t>(5);
  for (std::int64_t room = max_elements; dims.size() < rank; room /= dims.back()) {
    constexpr std::array<std::int64_t, 5> ranges{4, 9, 40, 140, 5000};
    dims.push_back(1 + any_below(std::min(room, any_of(ranges))));
  }
  return dims;
}

inline Dims any_broadcast(Dims dims) {
  for (std::int64_t& dim : dims) dim = any_below(2) == 0 ? 1 : dim;
  return dims;
}

// The same order without blocks, and with gaps: often between rows, and sometimes between elements.
inline TensorDesc any_view(TensorDesc tensor) {
  Dims strides(tensor.dims.size());
  std::int64_t span = 1;
  std::for_each(tensor.layout.order.rbegin(), tensor.layout.order.rend(), [&](std::size_t dim) {
    const bool has_gap = any_below(span == 1 ? 8 : 2) == 0;
    strides[dim] = span + (has_gap ? 1 + any_below(span == 1 ? 3 : 20) : 0);
    span += (tensor.dims[dim] - 1) * strides[dim];
  });
  tensor.layout = strided_layout(tensor.dims, strides);
  return tensor;
}

inline TensorDesc perhaps_a_view(const TensorDesc& tensor) { return any_below(3) == 0 ? any_view(tensor) : tensor; }

// Half of the time in the layout `usual`.
inline TensorDesc any_tensor(const Dims& dims, DataType type, const Layout& usual) {
  return {dims, type, any_below(2) == 0 ? Layout{usual.order, usual.blocks} : any_layout(dims.size())};
}

}  // namespace benchjit
