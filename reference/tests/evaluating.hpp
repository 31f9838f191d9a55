// Has an oracle write its outputs, or the ends of their ranges.
#pragma once

#include <cstring>
#include <initializer_list>
#include <numeric>
#include <vector>

#include "reference/core/oracle.hpp"

namespace benchjit::reference {

inline Layout row_major(Index dims) {
  std::vector<std::size_t> order(dims.size());
  std::iota(order.begin(), order.end(), 0);
  return {std::move(dims), order};
}

enum class End : std::uint8_t { low, high };

inline void write_outputs(Oracle& oracle, std::initializer_list<const void*> tensors, Leeway leeway = Leeway::none,
                          End end = End::low) {
  std::vector<void*> addresses;
  for (const void* tensor : tensors) addresses.push_back(const_cast<void*>(tensor));
  oracle.evaluate({addresses.data()}, {}, false, [&](std::size_t output, Walk& walk) {
    const Operand& tensor = *oracle.outputs()[output].tensor;
    std::array<StripBytes, 2> rooms;
    Expected expected{tensor.type, rooms[0].data(), rooms[1].data()};
    oracle.expect(output, walk, leeway, expected);
    walk.write(tensor, end == End::high && expected.form >= Form::either ? expected.high : expected.low);
  });
}

}  // namespace benchjit::reference
