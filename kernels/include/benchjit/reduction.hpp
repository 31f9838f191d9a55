// Sums, products, extremes and norms over any set of dimensions.
#pragma once

#include <cstdint>

#include "benchjit/attributes.hpp"

namespace benchjit {

// Where s is the sum of |x|^p, the four norms are, in order: max(s, eps)^(1/p), (s + eps)^(1/p), max(s, eps) and s +
// eps.
enum class ReductionAlgorithm : std::uint8_t {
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

struct ReductionDesc {
  ReductionAlgorithm algorithm = ReductionAlgorithm::sum;
  TensorDesc src;
  TensorDesc dst;  // Of the same rank, with 1 for each dimension that is reduced.
  float p = 1;
  float eps = 0;
  Attributes attributes{};

  bool operator==(const ReductionDesc&) const = default;
};

// Throws std::invalid_argument, naming the cause, if the description is invalid.
void validate(const ReductionDesc& desc);

// Reads src and writes dst.
class Reduction : public Operation {
 public:
  explicit Reduction(const ReductionDesc& desc, const Options& options = {});
};

}  // namespace benchjit
