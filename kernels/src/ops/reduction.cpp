//   y = finish(all the terms of its row, combined)
#include <cmath>
#include <utility>

#include "benchjit/math/activations.hpp"
#include "known.hpp"
#include "ops/computations.hpp"
#include "ops/validation.hpp"
#include "ops/wrapping.hpp"

namespace benchjit::ops {

namespace {

bool is_norm(ReductionAlgorithm algorithm) { return algorithm >= ReductionAlgorithm::norm_lp_max; }

// The plain `min` and `max` are cheaper, so they are used where no term can be NaN.
emit::Binary combination_of(const ReductionDesc& desc) {
  const bool has_nan = is_floating(desc.src.type) || !desc.attributes.scales.empty();
  switch (desc.algorithm) {
    case ReductionAlgorithm::max: return has_nan ? emit::Binary::max_or_nan : emit::Binary::max;
    case ReductionAlgorithm::min: return has_nan ? emit::Binary::min_or_nan : emit::Binary::min;
    case ReductionAlgorithm::mul: return emit::Binary::mul;
    default: return emit::Binary::add;
  }
}

Group to_the_power(Group value, float exponent) {
  if (exponent == 1) return value;
  if (exponent == 0.5F) return emit::sqrt(std::move(value));
  const DataType lanes = value.type();
  return math::activate({EltwiseAlgorithm::pow, 1, exponent}, std::move(value), lanes);
}

// With a huge eps, total + eps may overflow although its root wouldn't. So work at a quarter of the scale.
Group root_of_sum(Group total, float eps, float p) {
  if (eps < least_overflowing_term) return to_the_power(add(std::move(total), double{eps}), 1 / p);
  return mul(to_the_power(mul_add(std::move(total), 0.25, eps / 4.0), 1 / p), std::pow(4.0, 1.0 / p));
}

Group finished(const ReductionDesc& desc, Group total) {
  const auto eps = static_cast<double>(desc.eps);
  switch (desc.algorithm) {
    case ReductionAlgorithm::mean: {
      double terms = 1;
      for (std::size_t dim = 0; dim < desc.dst.dims.size(); ++dim) {
        if (desc.dst.dims[dim] == 1) terms *= static_cast<double>(desc.src.dims[dim]);
      }
      return emit::div(std::move(total), terms);
    }
    case ReductionAlgorithm::norm_lp_max: return to_the_power(max_or_nan(std::move(total), eps), 1 / desc.p);
    case ReductionAlgorithm::norm_lp_sum: return root_of_sum(std::move(total), desc.eps, desc.p);
    case ReductionAlgorithm::norm_lp_power_p_max: return max_or_nan(std::move(total), eps);
    case ReductionAlgorithm::norm_lp_power_p_sum: return add(std::move(total), eps);
    default: return total;
  }
}

}  // namespace

Computation computation_of(const ReductionDesc& desc) {
  validate(desc);
  const DataType computed = computing_type({desc.src.type});
  Computation computation{.name = "reduction", .rows = desc.dst.dims};
  const Input src(computation, Arg::src, desc.src, desc.attributes);
  const Output dst(computation, desc.dst, desc.attributes);
  const OperandId total =
      computation.total(combination_of(desc), engine::reduced_to(desc.src, desc.dst.dims, computed));

  const auto gather = [=, norm = is_norm(desc.algorithm), p = desc.p](Chunk& chunk) {
    Group x = src.load(chunk);
    if (norm && p == 2) return chunk.accumulate_product(total, x, x);
    chunk.accumulate(total, norm ? to_the_power(emit::abs(std::move(x)), p) : std::move(x));
  };
  const auto finish = [=](Chunk& chunk) { dst.store(chunk, finished(desc, chunk.load(total))); };
  computation.steps.push_back({src.operand(), computed, gather, four_at_once});
  computation.steps.push_back({dst.operand(), computed, finish, dst.interleave()});
  return computation;
}

}  // namespace benchjit::ops

namespace benchjit {

void validate(const ReductionDesc& desc) {
  require_known("the reduction algorithm", desc.algorithm, ReductionAlgorithm::norm_lp_power_p_sum);
  ops::validate_tensors({{Arg::src, desc.src}, {Arg::dst, desc.dst}}, desc.attributes);
  ops::validate_broadcast(Arg::dst, desc.dst.dims, desc.src.dims);
  if (ops::is_norm(desc.algorithm) && !(desc.p >= 1 && std::isfinite(desc.p))) {
    ops::refuse("a norm's p is " + std::to_string(desc.p) + ", but must be finite and 1 or more");
  }
}

Reduction::Reduction(const ReductionDesc& desc, const Options& options)
    : Operation(ops::computation_of(desc), options) {}

}  // namespace benchjit
