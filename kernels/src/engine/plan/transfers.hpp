// Plans transfers, the routines that take elements from one layout to another, and the routines that fill memory.
#pragma once

#include <cstdint>
#include <vector>

#include "engine/plan/axes.hpp"
#include "engine/plan/planning.hpp"

namespace benchjit::engine {

// In each nest, `a` is the offset in the dense operands, and `b` in the followed input. If `straight` has folds, the
// two must lie in the same order.
std::vector<Routine> plan_transfer(const Planning& planning, const Step& step, std::vector<Binding> bindings,
                                   const std::vector<Nest>& nests, const Straight& straight = {});

// The work in a transfer of this many elements, as shares_for counts it.
std::int64_t effort_of(const Routine& transfer, std::int64_t elements);

// Fills the elements that each nest's `a` reaches.
std::vector<Routine> plan_fill(const Planning& planning, const std::vector<Nest>& nests, const Fill& fill);
Routine plan_fill(const Planning& planning, std::int64_t elements, const Fill& fill);

// Clears an argument's padding. It plans nothing for a temporary, whose padding is never read.
std::vector<Routine> plan_zero_padding(Planning& planning, OperandId operand, const Axes& axes,
                                       Innermost innermost = Innermost::split);

}  // namespace benchjit::engine
