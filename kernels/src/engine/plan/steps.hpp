// Plans one step over its whole tensors, with whatever copies its operands need before and after.
#pragma once

#include <string_view>

#include "engine/plan/planning.hpp"

namespace benchjit::engine {

// Returns the name of the method.
std::string_view plan_step(Planning& planning, const Step& step);

void plan_copy(Planning& planning, OperandId from, OperandId to);

}  // namespace benchjit::engine
