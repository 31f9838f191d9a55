// Finds a place for each operand of a Rowwise routine.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "engine/plan/batches.hpp"
#include "engine/plan/tables.hpp"

namespace benchjit::engine {

// Each operand once, as its first step uses it.
using Operands = std::map<OperandId, Binding>;

// The operands as they are reached when the rows are walked in one layout. Nothing is planned yet.
struct RowOperands {
  Operands operands;
  Table columns;
  Position origin{};
  std::optional<RowGeometry> geometry{};
};

// `rows` has 1 for each of the walked dimensions that is along a row.
RowOperands reach_operands(Planning& planning, Operands operands, const TensorDesc& walked, const Dims& rows);

// Gives each operand its view, and `rowwise` room for those that are local. Adds the stages that copy inputs, and
// returns the routines that must go before it.
std::vector<Routine> bind_operands(Planning& planning, RowOperands& reached, const Batching& batching, Rowwise& rowwise,
                                   std::int64_t& slab_bytes);

}  // namespace benchjit::engine
