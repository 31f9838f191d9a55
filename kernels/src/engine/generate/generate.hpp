// Turns a plan into machine code.
#pragma once

#include "benchjit/code.hpp"
#include "engine/plan/plan.hpp"

namespace benchjit::engine {

// One function holds all the routines. This also sets each Call::routine in the plan to its routine's offset.
Code generate(Plan& plan, const Machine& machine);

}  // namespace benchjit::engine
