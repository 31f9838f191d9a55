// Finds a place for each operand of a Rowwise routine, and brings its results home afterwards.
#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "engine/plan/batches.hpp"
#include "engine/plan/planning.hpp"

namespace benchjit::engine {

// `rows` has 1 for each of the walked dimensions that is along a row.
Reach rowwise_reach(const Operand& operand, Use use, const Dims& walked, const Dims& rows);

// Each operand once, as its first step uses it.
using Operands = std::map<OperandId, Binding>;

struct Placement {
  std::int64_t slab_bytes = 0;
  int stack_bytes = 0;
  std::int64_t batches_per_pour = 0;
  std::vector<Routine> beginning;  // To go before the routine.
  std::vector<Turned> turned;
  std::map<OperandId, OperandId> stand_ins;  // For results that lie otherwise than the routine writes them.
};

// Gives each its view, and adds the stages that copy inputs to theirs.
Placement place_operands(Planning& planning, Operands& operands, const Batching& batching);

// Adds the stages that follow the routine.
void finish_results(Planning& planning, const Operands& operands, const Placement& placement, const Batching& batching,
                    const Sharing& sharing);

}  // namespace benchjit::engine
