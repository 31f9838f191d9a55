// Plans the routines that take elements from one layout to another, and those that fill memory.
#pragma once

#include <cstdint>
#include <vector>

#include "engine/plan/axes.hpp"
#include "engine/plan/planning.hpp"

namespace benchjit::engine {

// Each nest's `a` is in the dense operands, and its `b` in the one that is followed. If `straight` folds, the two must
// lie in the same order.
std::vector<Routine> plan_transfer(const Planning& planning, const Step& step, std::vector<Binding> bindings,
                                   const std::vector<Nest>& nests, const Straight& straight = {});

// Threads for those routines, over this many elements.
Sharing sharing_for(const std::vector<Routine>& transfer, std::int64_t elements, const Machine& machine);

// Each nest's `a` is filled.
std::vector<Routine> plan_fill(const Planning& planning, const std::vector<Nest>& nests, const Fill& fill);
Routine plan_fill(const Planning& planning, std::int64_t elements, const Fill& fill);

// For an operand that is an argument; nothing reads a temporary's padding.
std::vector<Routine> plan_zero_padding(Planning& planning, OperandId operand, const Axes& axes,
                                       Innermost innermost = Innermost::split);

}  // namespace benchjit::engine
