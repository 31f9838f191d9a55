// Turns a plan into machine code.
#pragma once

#include "benchjit/code.hpp"
#include "engine/plan/plan.hpp"

namespace benchjit::engine {

// One function holds all the routines. Each call of the plan is given its routine's offset in it.
Code generate(Plan& plan, const Machine& machine);

}  // namespace benchjit::engine
