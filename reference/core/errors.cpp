#include "reference/core/errors.hpp"

#include <algorithm>
#include <array>

#include "reference/core/ranges.hpp"
#include "reference/core/vectorised.hpp"

namespace benchjit::reference {
namespace {

double greatest_of(const double* values, std::size_t count) {
  return vectorised([=] {
    double greatest = 0;
#pragma omp simd reduction(max : greatest)
    for (std::size_t i = 0; i < count; ++i) greatest = values[i] > greatest ? values[i] : greatest;
    return greatest;
  });
}

// The first size that a type can't hold.
double beyond_range(Type type) {
  Number overflow = Number::rounded(type, infinity);
  if (!is_floating(type)) return overflow.value() + 1;
  --overflow.bits;
  return overflow.value() + Spacing::of(type).at(overflow.value());
}

}  // namespace

WorstError worst_error(Type type, const void* results, const double* truth, std::size_t count) {
  const Spacing spacing = Spacing::of(type);
  const double least = smallest_normal(type);
  const double most = beyond_range(type);
  const double lowest = is_floating(type) ? -most : Number::rounded(type, -infinity).value() - 1;
  WorstError worst;
  std::array<double, 1024> errors;
  for (std::size_t first = 0; first < count; first += errors.size()) {
    const std::size_t size = std::min(errors.size(), count - first);
    widen_all(type, static_cast<const std::byte*>(results) + first * bytes_of(type), size, errors.data());
    for_each_lane(size, [=, values = errors.data(), wanted = truth + first](std::size_t i) {
      const double error = std::fabs(values[i] - wanted[i]) / spacing.at(wanted[i]);
      const bool counts = (std::fabs(wanted[i]) >= least) & (wanted[i] > lowest) & (wanted[i] < most);
      values[i] = (counts & (error < infinity)) ? error : 0;
    });
    const double greatest = greatest_of(errors.data(), size);
    if (greatest <= worst.ulps) continue;
    worst = {greatest, first + static_cast<std::size_t>(std::ranges::find(errors, greatest) - errors.begin())};
  }
  return worst;
}

bool are_near(const float* results, const double* truth, std::size_t count, double ulps) {
  const double flushed_below = ulps > 0 ? least_normal_f32 : 0;
  return vectorised([=, spacing = Spacing::of(Type::f32)] {
    std::int64_t misses = 0;
#pragma omp simd reduction(+ : misses)
    for (std::size_t i = 0; i < count; ++i) {
      const double got = results[i];
      const double nearest = static_cast<float>(truth[i]);
      const double smaller = std::fabs(got) < std::fabs(truth[i]) ? got : truth[i];
      const bool is_nan = std::isnan(got);
      const bool must_be_nan = std::isnan(nearest);
      const bool is_within = std::fabs(got - truth[i]) <= ulps * spacing.at(smaller);
      const bool may_flush = std::fabs(truth[i]) < flushed_below;
      misses += ((got == nearest) | (is_nan & must_be_nan) | is_within | ((got == 0) & may_flush)) ? 0 : 1;
    }
    return misses == 0;
  });
}

}  // namespace benchjit::reference
