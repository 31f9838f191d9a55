// Finds a place for each operand of a Rowwise routine.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "engine/plan/batches.hpp"
#include "engine/plan/tables.hpp"

namespace benchjit::engine {

// One binding for each operand, with the use that it has in the first step that touches it.
using Operands = std::map<OperandId, Binding>;

// How each operand would be reached if the rows were walked in one particular layout. Nothing has been added to the
// plan yet, so another layout can still be tried.
struct RowOperands {
  Operands operands;
  Table columns;
  Position origin{};
  std::optional<RowGeometry> geometry{};
};

// `rows` is the walked tensor's dimensions, with 1 for each that runs along a row.
RowOperands reach_operands(Planning& planning, Operands operands, const TensorDesc& walked, const Dims& rows);

// Gives each operand its view, and reserves room on the stack and in the slab for the temporaries. Adds the stages that
// copy inputs. Returns the routines that must run before `rowwise`, which clear its totals.
std::vector<Routine> bind_operands(Planning& planning, RowOperands& reached, const Batching& batching, Rowwise& rowwise,
                                   std::int64_t& slab_bytes);

}  // namespace benchjit::engine
