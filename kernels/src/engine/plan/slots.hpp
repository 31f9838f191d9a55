// Numbers the slots: the walked tensor's axes along which a broadcast operand varies, packed.
#pragma once

#include <cstdint>
#include <span>

#include "benchjit/tensor.hpp"
#include "engine/plan/axes.hpp"

namespace benchjit::engine {

struct Slots {
  Axes of_walked;    // The walked tensor's axes, with their strides in slots as `b`.
  TensorDesc table;  // An element for each slot, of the computing type.
};

// `varying` is the operand that the slots are made for.
Slots number_slots(const TensorDesc& walked, const TensorDesc& varying, DataType computed);

// Each `row` of slots stands `count` times in a row, so that rows of an odd length come to whole vectors.
struct Repeats {
  std::int64_t row = 1;
  std::int64_t count = 1;
};

// For a nest whose inner loops are a row of slots and a broadcast.
std::vector<Nest> with_repeats(const Nest& nest, const Repeats& repeats);

// The table's axes, where its rows are repeated.
Axes repeated_axes(const TensorDesc& table, const Repeats& repeats);

}  // namespace benchjit::engine
