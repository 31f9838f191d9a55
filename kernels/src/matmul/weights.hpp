// Packs the weights, and their groups' scales and zero points, as the tiles read them.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>

#include "matmul/method.hpp"
#include "matmul/staging.hpp"
#include "matmul/tile.hpp"

namespace benchjit::matmul {

struct PackedValues {
  Grid grid{};  // By group and column.
  GroupValues layout{};
};

// A *cell* is the unit in which weights are moved: one element, or eight 4-bit elements along K.
struct Weights {
  Placed cells;  // In the form that the tiles read, except with Feed::panels_by_block, where Product packs them.
  std::int64_t cell_depth = 1;
  PackedValues scales{};
  PackedValues zero_points{};
  // The sum of each column as the tiles read it, for a source with zero points. Only packed panels have it.
  std::optional<Placed> column_sums{};
};

// `keep` allocates the memory for whatever the tiles will read: in the packed buffer, or in scratch.
Weights stage_weights(const MatmulDesc& desc, const Method& method, Staging& staging,
                      const std::function<Place(std::int64_t bytes)>& keep);

// Describes a tensor of cells with these dimensions, once it is packed into panels.
TensorDesc panels_for(const Dims& cells, const Method& method);

// Adds a step to the errand that packs its operand `from` into its operand `to`.
void add_packing_step(Errand& errand, const Method& method, engine::OperandId from, engine::OperandId to);

}  // namespace benchjit::matmul
