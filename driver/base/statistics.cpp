#include "driver/base/statistics.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

namespace benchjit::driver {
namespace {

// P(|T| < sqrt(degrees) tan(angle)), which for whole degrees of freedom is a finite series in cos(angle).
double student_mass(double angle, int degrees) {
  const double cosine = std::cos(angle);
  const bool odd = degrees % 2 == 1;
  double term = odd ? cosine : 1;
  double sum = 0;
  for (int power = odd ? 1 : 0; power <= degrees - 2; power += 2) {
    sum += term;
    term *= cosine * cosine * (power + 1) / (power + 2);
  }
  return odd ? 2 / std::numbers::pi * (angle + std::sin(angle) * sum) : std::sin(angle) * sum;
}

double student_bound(double probability, int degrees_of_freedom) {
  double low = 0;
  double high = std::numbers::pi / 2;
  for (int step = 0; step < 40; ++step) {
    const double middle = std::midpoint(low, high);
    if (1 - student_mass(middle, degrees_of_freedom) > probability) {
      low = middle;
    } else {
      high = middle;
    }
  }
  return std::sqrt(degrees_of_freedom) * std::tan(low);
}

}  // namespace

double median_of(std::vector<double> values) {
  std::ranges::sort(values);
  return std::midpoint(values[(values.size() - 1) / 2], values[values.size() / 2]);
}

Trimmed trimmed_of(std::vector<double> values) {
  std::ranges::sort(values);
  const std::size_t cut = values.size() / 5;
  const std::span<const double> kept = std::span(values).subspan(cut, values.size() - 2 * cut);
  for (double& value : values) value = std::clamp(value, kept.front(), kept.back());
  return {mean_of(kept), deviation_products(values, values), static_cast<int>(kept.size())};
}

double mean_of(std::span<const double> values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

double deviation_products(std::span<const double> a, std::span<const double> b) {
  const auto product = [mean_a = mean_of(a), mean_b = mean_of(b)](double x, double y) {
    return (x - mean_a) * (y - mean_b);
  };
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0, std::plus<>(), product);
}

double StudentBounds::at(int degrees_of_freedom) {
  const auto [entry, is_new] = known_.try_emplace(std::min(degrees_of_freedom, many_degrees));
  if (is_new) entry->second = student_bound(probability_, entry->first);
  return entry->second;
}

}  // namespace benchjit::driver
