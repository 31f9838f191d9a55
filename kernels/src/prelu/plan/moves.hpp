// Plans the routines that only move data: repacking, unpacking and clearing.
#pragma once

#include <vector>

#include "prelu/plan/axes.hpp"
#include "prelu/plan/plan.hpp"

namespace benchjit::prelu {

// Each nest's `a` is read and its `b` written.
std::vector<Routine> plan_transfer(const std::vector<Nest>& nests, const Transfer& transfer, int lanes);

// Each nest's `a` is cleared.
std::vector<Routine> plan_clearing(const std::vector<Nest>& nests, const View& target, int vector_bytes);

}  // namespace benchjit::prelu
