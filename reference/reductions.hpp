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

// `result` is either f32 or the elements' own type. In an integer type the sum wraps.
Reduction sum_of(Type type, const void* elements, std::size_t count, Type result);
// With no elements, the maximum is the lowest value of `result`.
Reduction maximum_of(Type type, const void* elements, std::size_t count, Type result);

}  // namespace benchjit::reference
