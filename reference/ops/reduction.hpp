// Sums, products, extremes and norms over the dimensions that are 1 in dst.
#pragma once

#include <cstdint>
#include <memory>

#include "reference/core/chain.hpp"
#include "reference/core/oracle.hpp"

namespace benchjit::reference {

enum class ReductionKind : std::uint8_t {
  max,
  min,
  sum,
  mul,
  mean,
  norm_lp_max,
  norm_lp_sum,
  norm_lp_power_p_max,
  norm_lp_power_p_sum,
};

struct ReductionProblem {
  ReductionKind kind;
  Operand src;
  Operand dst;
  double p = 1;
  double eps = 0;
  Chain chain{};  // Its `src` applies to each element, and the rest to the result.
};

std::unique_ptr<Oracle> reduction_oracle(ReductionProblem problem);

}  // namespace benchjit::reference
