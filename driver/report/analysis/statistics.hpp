// The statistics that comparing and merging rest on.
#pragma once

#include <span>
#include <vector>

namespace benchjit::driver {

// Each needs at least one value.
double median_of(std::vector<double> values);
double mean_of(std::span<const double> values);

// A mean without the highest and lowest fifths. Its variance is squares / (count * (count - 1)), after Tukey and
// McLaughlin.
struct Trimmed {
  double mean;
  double squares;  // About the mean of all the values, with those that were cut moved to the nearest that was kept.
  int count;       // Of those kept.
};

Trimmed trimmed_of(std::vector<double> values);

// The sum of (a - its mean)(b - its mean).
double deviation_products(std::span<const double> a, std::span<const double> b);

// The t that Student's distribution exceeds in magnitude with this probability.
double student_bound(double probability, int degrees_of_freedom);

}  // namespace benchjit::driver
