// Plans a step in the order of its walked tensor, with broadcast operands and a total in slots.
#pragma once

#include <string_view>
#include <vector>

#include "engine/plan/planning.hpp"

namespace benchjit::engine {

// At most one of the bindings is a total. Returns the name of the method.
std::string_view plan_elementwise(Planning& planning, const Step& step, std::vector<Binding> bindings);

}  // namespace benchjit::engine
