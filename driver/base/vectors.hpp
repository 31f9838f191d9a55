// Small ways to fill a vector.
#pragma once

#include <algorithm>
#include <functional>
#include <type_traits>
#include <vector>

namespace benchjit::driver {

template <class Items, class T>
bool contains(const Items& items, const T& item) {
  return std::find(std::begin(items), std::end(items), item) != std::end(items);
}

// For a set that keeps the order in which its few values came.
template <class T>
void add_once(std::vector<T>& values, const std::type_identity_t<T>& value) {
  if (!contains(values, value)) values.push_back(value);
}

// A vector of `make(item)` for each item. `make` may also be a pointer to a member.
template <class Items, class Make>
auto each_of(const Items& items, const Make& make) {
  std::vector<std::decay_t<decltype(std::invoke(make, *std::begin(items)))>> values;
  values.reserve(std::size(items));
  for (const auto& item : items) values.push_back(std::invoke(make, item));
  return values;
}

}  // namespace benchjit::driver
