#include "driver/harness/timing/statistics.hpp"

#include <algorithm>
#include <cmath>

#include "driver/base/statistics.hpp"

namespace benchjit::driver {
namespace {

// The most samples that can be left out at each end. The number below the true median is binomial.
std::size_t samples_outside_interval(std::size_t count) {
  const auto n = static_cast<double>(count);
  double log_chance = -n * std::log(2.0);
  double tail = std::exp(log_chance);
  for (std::size_t below = 1;; ++below) {
    log_chance += std::log((n - static_cast<double>(below) + 1) / static_cast<double>(below));
    tail += std::exp(log_chance);
    if (tail > 0.025) return below - 1;
  }
}

}  // namespace

Timing summarise(std::vector<double> samples_ns) {
  Timing timing;
  timing.samples_ns = samples_ns;
  std::vector<double>& sorted = samples_ns;
  std::ranges::sort(sorted);
  const std::size_t count = sorted.size();
  const std::size_t outside = samples_outside_interval(count);
  timing.median_ns = median_of(sorted);
  timing.min_ns = sorted.front();
  timing.mean_ns = mean_of(sorted);
  timing.ci95_ns = {sorted[outside], sorted[count - 1 - outside]};
  return timing;
}

}  // namespace benchjit::driver
