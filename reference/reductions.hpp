// The sum and the maximum of an array, taken in any order.
#pragma once

#include <cstddef>

#include "reference/core/numbers.hpp"

namespace benchjit::reference {

struct Reduction {
  Number value;
  double slack = 0;  // How far the order can move a float result. Infinite if it can do anything.

  bool accepts(const Number& result) const;
};

// `result` is the elements' own type, where integers wrap, or f32.
Reduction sum_of(Type type, const void* elements, std::size_t count, Type result);
// With no elements, the lowest value of `result`.
Reduction maximum_of(Type type, const void* elements, std::size_t count, Type result);

}  // namespace benchjit::reference
