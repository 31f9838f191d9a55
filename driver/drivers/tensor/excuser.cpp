#include "driver/drivers/tensor/excuser.hpp"

#include <algorithm>
#include <cmath>

#include "driver/drivers/tensor/inquiry.hpp"
#include "driver/drivers/tensor/team.hpp"

namespace benchjit::driver {
namespace {

using reference::Allowed;
using reference::Number;

double plausible_ulps(reference::Type type) {
  if (!is_floating(type) || bytes_of(type) == 1) return 1;
  return bytes_of(type) == 2 ? 8 : 500;
}

double ulps_or_too_far(const Number& a, const Number& b) {
  const std::optional<std::uint64_t> ulps = ulps_between(a, b);
  return ulps ? static_cast<double>(*ulps) : Deviation::too_far;
}

// The value that errors are measured from. For an integer output it is saturated, and NaN becomes the expected integer.
double true_value(const Allowed& allowed) {
  const reference::Type type = allowed.nominal.type;
  if (is_floating(type)) return std::isfinite(allowed.nominal.value()) ? allowed.truth : allowed.nominal.value();
  if (std::isnan(allowed.truth)) return allowed.nominal.value();
  return std::clamp(allowed.truth, Number::rounded(type, -reference::infinity).value(),
                    Number::rounded(type, reference::infinity).value());
}

bool accepts_with_either_zero(Allowed allowed, Number got) {
  allowed.zero_signs = reference::ZeroSigns::equal;
  return allowed.accepts(got);
}

// The smallest normal counts, since a result just below it rounds up to it unless it is flushed.
bool are_both_tiny(const Allowed& allowed, Number got) {
  if (!is_floating(got.type)) return false;
  const double least = smallest_normal(got.type);
  const auto is_tiny = [&](double value) { return value != 0 && std::fabs(value) <= least; };
  if (got.value() == 0) return is_tiny(allowed.low.value()) || is_tiny(allowed.high.value());
  return std::fabs(got.value()) < least && std::fabs(allowed.truth) < least;
}

// A type without infinities overflows to NaN.
bool overflows(const Allowed& allowed) {
  const reference::Type type = allowed.nominal.type;
  return is_floating(type) && std::abs(allowed.nominal.ordinal()) == Number::rounded(type, INFINITY).ordinal();
}

}  // namespace

std::optional<std::uint64_t> ulps_between(const Number& a, const Number& b) {
  if (a.is_nan() || b.is_nan() || a.ordinal() == b.ordinal()) return std::nullopt;
  return reference::distance_between(a.ordinal(), b.ordinal());
}

Deviation measure(Number got, const Allowed& allowed) {
  Deviation deviation{.ulps = ulps_or_too_far(allowed.nominal, got), .plausible_ulps = plausible_ulps(got.type)};
  const double truth = true_value(allowed);
  if (!std::isfinite(truth)) return deviation;
  deviation.magnitude = {std::fabs(truth), is_floating(got.type) ? reference::Spacing::of(got.type).at(truth) : 1};
  if (std::isfinite(got.value())) deviation.error = std::fabs(got.value() - truth);
  return deviation;
}

Excuser::Excuser(const TensorOperation& operation, const reference::Oracle& oracle, const Pass& pass,
                 const Buffers& buffers, reference::Conventions conventions)
    : pass_(pass),
      takes_masks_(operation.signature().driver == BENCHJIT_DRIVER_SOFTMAX && !operation.is_backward()),
      flushing_(operation.oracle()),
      nonfinite_(Reach::Of::nonfinite, {}, operation, oracle, buffers),
      subnormal_(Reach::Of::subnormal, {}, operation, oracle, buffers),
      outside_(Reach::Of::outside, pass.allowances.domain, operation, oracle, buffers) {
  flushing_->evaluate({buffers.tensors.data(), reference::Subnormals::flushed, conventions}, team_of(default_threads()),
                      operation.has_exact_sums(pass), [](std::size_t, reference::Walk&) {});
}

void Excuser::add_excuses(std::size_t output, const reference::Walk& walk, std::size_t place, Number got,
                          const Allowed& allowed, Deviation& deviation) {
  const Allowed if_flushed = flushing_->allowed(output, {flushing_->walker().walk_beside(walk), place}, rule_of(pass_));
  const bool flushing_matters = allowed.low.bits != if_flushed.low.bits || allowed.high.bits != if_flushed.high.bits;
  if (pass_.allowances.subnormals) deviation.ulps = std::min(deviation.ulps, ulps_or_too_far(if_flushed.nominal, got));
  deviation.is_masked = takes_masks_ && std::isfinite(allowed.truth) && !overflows(allowed);
  deviation.excuses = {.signed_zero = got.value() == 0 && accepts_with_either_zero(allowed, got),
                       .subnormals = subnormal_.reaches(output, walk, place) || are_both_tiny(allowed, got) ||
                                     are_both_tiny(if_flushed, got) ||
                                     (flushing_matters && accepts_with_either_zero(if_flushed, got)),
                       .nonfinite = nonfinite_.reaches(output, walk, place) || overflows(allowed)};
}

}  // namespace benchjit::driver
