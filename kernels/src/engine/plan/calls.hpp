// Cuts a stage's routines into the calls that each thread makes.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "engine/plan/plan.hpp"

namespace benchjit::engine {

// Each routine is divided evenly among the shares, except one that fills the slab: every share runs that whole, on its
// own slab.
std::vector<std::vector<Call>> share_out(std::span<const Routine> routines, int shares);

// What a formula costs for each element, as the bytes that could be moved in that time.
std::int64_t element_cost(const Arithmetic& arithmetic);
// The same for code of this size that computes `lanes` elements.
std::int64_t element_cost(int code_bytes, int lanes);

std::vector<ShareStart> share_starts_of(const Plan& plan);

}  // namespace benchjit::engine
