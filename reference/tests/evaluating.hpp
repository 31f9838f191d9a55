// Has an oracle write its outputs, or say what it allows.
#pragma once

#include <algorithm>
#include <vector>

#include "reference/core/oracle.hpp"

namespace benchjit::reference {

inline void evaluate(Oracle& oracle, const std::vector<const void*>& tensors, const Oracle::Visit& visit) {
  std::vector<void*> addresses(tensors.size());
  std::ranges::transform(tensors, addresses.begin(), [](const void* tensor) { return const_cast<void*>(tensor); });
  oracle.evaluate({addresses.data()}, {}, false, visit);
}

inline void write_outputs(Oracle& oracle, const std::vector<const void*>& tensors) {
  evaluate(oracle, tensors, [&](std::size_t output, Walk& walk) { oracle.write(output, walk); });
}

// For an oracle with one output.
inline std::vector<Allowed> allowed_of(Oracle& oracle, const std::vector<const void*>& tensors,
                                       Rule rule = Rule::full) {
  std::vector<Allowed> all;
  evaluate(oracle, tensors, [&](std::size_t output, Walk& walk) {
    walk.strips().for_each_element([&](std::size_t i) { all.push_back(oracle.allowed(output, {walk, i}, rule)); });
  });
  return all;
}

}  // namespace benchjit::reference
