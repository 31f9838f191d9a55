// Plans steps, with whatever copies their operands need before and after.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "engine/plan/planning.hpp"

namespace benchjit::engine {

// One step over its whole tensors. Returns the name of the method.
std::string_view plan_step(Planning& planning, const Step& step);

// The same in the order of its walked tensor, with broadcast operands and at most one total in slots.
std::string_view plan_elementwise(Planning& planning, const Step& step, std::vector<Binding> bindings);

// All the steps as one routine, which reads each row from memory once. It plans nothing, and returns nothing, where
// they are better taken one at a time: if there are no rows, too few for the threads, or only one pass over awkward
// ones.
std::optional<std::string_view> plan_rowwise(Planning& planning, const std::vector<Step>& steps);

void plan_copy(Planning& planning, OperandId from, OperandId to);

}  // namespace benchjit::engine
