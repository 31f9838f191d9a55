// The statistics that timing, comparing and merging rest on.
#pragma once

#include <map>
#include <span>
#include <vector>

#include "driver/base/vectors.hpp"

namespace benchjit::driver {

// Each needs at least one value.
double median_of(std::vector<double> values);
double mean_of(std::span<const double> values);

// A mean without the highest and lowest fifths. Its variance is squares / (count * (count - 1)), after Tukey and
// McLaughlin.
struct Trimmed {
  double mean;
  double squares;  // The sum of squared deviations, after each value that was cut is replaced by the nearest one kept.
  int count;       // How many values were kept.
};

Trimmed trimmed_of(std::vector<double> values);

// The sum of (a - its mean)(b - its mean).
double deviation_products(std::span<const double> a, std::span<const double> b);

// The t that Student's distribution exceeds in magnitude with a given probability. Each is worked out once.
class StudentBounds {
 public:
  // From this many degrees of freedom on, the distribution is as good as normal, so larger counts use this one.
  static constexpr int many_degrees = 200;

  explicit StudentBounds(double probability) : probability_(probability) {}

  double at(int degrees_of_freedom);

 private:
  double probability_;
  std::map<int, double> known_;
};

}  // namespace benchjit::driver
