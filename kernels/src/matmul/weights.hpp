// Packs the weights, and their groups' scales and zero points, as the tiles read them.
#pragma once

#include <cstdint>
#include <functional>

#include "matmul/method.hpp"
#include "matmul/staging.hpp"
#include "matmul/tile.hpp"

namespace benchjit::matmul {

struct PackedValues {
  Grid grid{};  // By group and column.
  GroupValues layout{};
};

// A *cell* is an element, or eight nibbles along K.
struct Weights {
  Placed cells;  // As the tiles read them, unless they are packed by block.
  std::int64_t cell_depth = 1;
  PackedValues scales{};
  PackedValues zero_points{};
};

// `keep` gives the room for whatever the tiles will read.
Weights stage_weights(const MatmulDesc& desc, const Method& method, Staging& staging,
                      const std::function<Place(std::int64_t bytes)>& keep);

// The form of so many cells in panels.
TensorDesc panels_for(const Dims& cells, const Method& method);

// `from` and `to` give the two operands, whose grids are bound to the errand.
void add_packing_step(Errand& errand, const Method& method, engine::OperandId from, engine::OperandId to);

}  // namespace benchjit::matmul
