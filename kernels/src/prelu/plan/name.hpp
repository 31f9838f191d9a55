// The name of a plan, as reports show it under `impl`.
#pragma once

#include <string>

#include "prelu/plan/plan.hpp"

namespace benchjit::prelu {

// `jit:BROADCAST:METHOD`, such as `jit:per_oc_blocked:resident`.
std::string name_plan(const PreluDesc& desc, const Plan& plan);

}  // namespace benchjit::prelu
