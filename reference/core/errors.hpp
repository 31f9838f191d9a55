// How far results are from the true values.
#pragma once

#include <cstddef>

#include "reference/core/numbers.hpp"

namespace benchjit::reference {

struct WorstError {
  double ulps = 0;
  std::size_t index = 0;
};

// Counts only the finite results whose true value is a normal number of their type.
WorstError worst_error(Type type, const void* results, const double* truth, std::size_t count);

// A quick test that spares most f32 results the full rule: whether each is the true value rounded, within `ulps` of
// it, or (if `ulps` isn't 0) a flushed subnormal.
bool are_near(const float* results, const double* truth, std::size_t count, double ulps);

}  // namespace benchjit::reference
