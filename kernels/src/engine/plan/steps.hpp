// Plans steps, with whatever copies their operands need before and after.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "engine/plan/planning.hpp"

namespace benchjit::engine {

// Plans one step over its whole tensors. Returns the name of the method.
std::string_view plan_step(Planning& planning, const Step& step);

// Plans a step that isn't a transfer, and has at most one total. Returns the name of the method.
std::string_view plan_elementwise(Planning& planning, const Step& step, std::vector<Binding> bindings);

// Plans all the steps as one Rowwise routine, which reads each row from memory once. It plans and returns nothing if
// the steps are better taken one at a time: if there are no rows, too few for the threads, or only one pass over rows
// that aren't consecutive.
std::optional<std::string_view> plan_rowwise(Planning& planning, const std::vector<Step>& steps);

void plan_copy(Planning& planning, OperandId from, OperandId to);

}  // namespace benchjit::engine
