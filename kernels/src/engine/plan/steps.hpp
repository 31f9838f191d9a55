// Plans one step over its whole tensors, with whatever copies its operands need before and after.
#pragma once

#include <optional>
#include <string_view>

#include "engine/plan/planning.hpp"

namespace benchjit::engine {

// Returns the name of the method.
std::string_view plan_step(Planning& planning, const Step& step);

void plan_copy(Planning& planning, OperandId from, OperandId to);

// Has an input copied to a temporary like `wanted`, and binds it to that. Values that are broadcast, prepared, or asked
// to be ready for use take the type of `wanted`; others keep their own.
enum class Readiness : std::uint8_t { as_stored, ready };
void bring_in(Planning& planning, Binding& input, TensorDesc wanted, Readiness readiness);

// Binds an operand that is written to its own place if that is like `wanted`, and else to a temporary, which it
// returns.
std::optional<OperandId> bind_output(Planning& planning, Binding& output, TensorDesc wanted);

}  // namespace benchjit::engine
