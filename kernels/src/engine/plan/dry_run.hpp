// Finds which operands and how many registers a formula uses, by a dry run: emitting it, and throwing the code away.
#pragma once

#include <functional>
#include <vector>

#include "engine/plan/planning.hpp"

namespace benchjit::engine {

// A first binding for each operand that the step uses. It is marked dense, and its view has only a type as yet.
std::vector<Binding> bindings_of(Planning& planning, const Step& step);

// Gives how many vector registers the routine needs for itself, around a formula with this fit.
using Surroundings = std::function<int(const Fit&)>;

// Says whether the routine could keep an input in registers. Each such input is counted as taking one.
using Holdable = std::function<bool(const Binding&)>;
bool is_slotted_or_scalar(const Binding& binding);

// Chooses the chunk size, and whether inputs stay in registers. If registers are short, it first makes the chunk
// smaller, and then stops holding inputs.
Arithmetic fit_formula(const Planning& planning, const Step& step, std::vector<Binding> bindings,
                       const Holdable& holdable, const Surroundings& surroundings);

}  // namespace benchjit::engine
