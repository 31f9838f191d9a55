// Turns a plan into machine code, and the calls of it that each thread makes.
#pragma once

#include <vector>

#include "benchjit/code.hpp"
#include "prelu/plan/plan.hpp"
#include "sweep/sweep.hpp"

namespace benchjit::prelu {

using Share = std::vector<Call>;

struct Generated {
  Code code;
  std::vector<std::vector<Share>> stages;
};

Generated generate(const Plan& plan, Isa isa);

}  // namespace benchjit::prelu
