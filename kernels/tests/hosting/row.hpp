// The tensor that these tests use.
#pragma once

#include "benchjit/tensor.hpp"

namespace benchjit {

inline TensorDesc row(std::size_t length, DataType type = DataType::f32) {
  return {{static_cast<std::int64_t>(length)}, type, layout_from_tag("a", 1)};
}

}  // namespace benchjit
