// A set that keeps the order in which its few values came.
#pragma once

#include <algorithm>
#include <type_traits>
#include <vector>

namespace benchjit::driver {

template <class T>
void add_once(std::vector<T>& values, const std::type_identity_t<T>& value) {
  if (std::ranges::find(values, value) == values.end()) values.push_back(value);
}

}  // namespace benchjit::driver
