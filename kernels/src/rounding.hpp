// Whole numbers of a unit, for values that aren't negative.
#pragma once

#include <cstdint>
#include <type_traits>

namespace benchjit {

constexpr std::int64_t divide_up(std::int64_t value, std::int64_t by) { return (value + by - 1) / by; }

template <class Integer>
constexpr Integer next_multiple(Integer value, std::type_identity_t<Integer> unit) {
  return static_cast<Integer>(divide_up(value, unit)) * unit;
}

}  // namespace benchjit
