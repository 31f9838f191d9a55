// PReLU descriptions for tests: named ones, and random ones that reach every corner of the planner.
#pragma once

#include <rapidcheck.h>

#include <algorithm>
#include <numeric>
#include <ostream>
#include <string_view>

#include "benchjit/prelu.hpp"

namespace benchjit {

inline TensorDesc tensor(Dims dims, std::string_view tag, DataType type = DataType::f32) {
  const Layout layout = layout_from_tag(tag, dims.size());
  return {std::move(dims), type, layout};
}

inline std::ostream& operator<<(std::ostream& out, const TensorDesc& desc) {
  for (const std::int64_t dim : desc.dims) out << dim << ' ';
  for (const std::size_t dim : desc.layout.order) out << static_cast<char>('a' + dim);
  for (const Block& block : desc.layout.blocks) out << block.size << static_cast<char>('a' + block.dim);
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

inline PreluDesc any_problem(std::int64_t max_elements) {
  PreluDesc desc;
  desc.direction = any_below(2) == 0 ? Direction::forward : Direction::backward;
  const std::size_t rank = 1 + any_below<std::size_t>(5);
  for (std::int64_t room = max_elements; desc.src.dims.size() < rank; room /= desc.src.dims.back()) {
    constexpr std::array<std::int64_t, 5> ranges{4, 9, 40, 140, 5000};
    desc.src.dims.push_back(1 + any_below(std::min(room, ranges[any_below(ranges.size())])));
    desc.weights.dims.push_back(any_below(2) == 0 ? 1 : desc.src.dims.back());
  }
  desc.src.layout = any_layout(rank);
  desc.weights.layout = any_below(2) == 0 ? desc.src.layout : any_layout(rank);
  return desc;
}

}  // namespace benchjit
