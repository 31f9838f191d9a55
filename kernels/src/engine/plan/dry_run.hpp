// Learns what a formula uses and needs by emitting it into a generator that is then thrown away.
#pragma once

#include <functional>
#include <vector>

#include "engine/plan/planning.hpp"

namespace benchjit::engine {

// One for each operand that the step uses. Each is dense, and has a view with nothing but its type.
std::vector<Binding> bindings_of(Planning& planning, const Step& step);

// The vector registers that a routine would take around a formula with this fit.
using Surroundings = std::function<int(const Fit&)>;

// The inputs that a routine could keep in registers. Each is counted as taking one.
using Holdable = std::function<bool(const Binding&)>;
bool is_slotted_or_scalar(const Binding& binding);

// When registers are short, it gives up vectors of a chunk first, and then held inputs.
Arithmetic fit_formula(const Planning& planning, const Step& step, std::vector<Binding> bindings,
                       const Holdable& holdable, const Surroundings& surroundings);

}  // namespace benchjit::engine
