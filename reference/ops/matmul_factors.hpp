// What the elements of one side of a product stand for, and how far a kernel may move each before it multiplies.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "reference/core/lines.hpp"
#include "reference/ops/matmul.hpp"

namespace benchjit::reference {

// One stretch of a factor. The extra elements keep neighbouring arrays from sharing their cache sets.
struct alignas(64) FactorStretch {
  using Values = std::array<double, Stretch::max_size + 8>;

  Values values;
  Values sizes;    // 0 for a value that isn't finite.
  Values reaches;  // The size plus the most that rounding may change it by. Infinite where it may become anything.
};

// The rows of src, or the columns of the weights.
class FactorLines {
 public:
  enum class Side : bool { src, weights };

  FactorLines(const MatmulProblem& problem, Side side);

  // For new inputs.
  void start(const Inputs& inputs, const Team& team);

  // Where the sum is one of integers, they are without their scale, which is the same all along a line.
  void read_values(const Stretch& at, FactorStretch& to) const;
  double scale_of_sum(std::int64_t line) const;

  // With the sizes and the reaches. Says whether rounding may change any value.
  bool read_all(const Stretch& at, FactorStretch& to) const;

  // The least and the greatest size among 1 and the scales, of which a zero counts only if all are.
  Range scale_sizes() const { return scale_sizes_; }

  const Index& dims() const { return values_.tensor().layout.dims(); }
  std::size_t working_bytes() const;

 private:
  void read_unscaled(const Stretch& at, double* values) const;
  void add_zero_points_sizes(const Stretch& at, const StretchValues& scales, FactorStretch& to) const;
  void read_scales(const Stretch& at, double* scales) const;
  void find_scale_sizes();
  void find_block_errors(std::int64_t line);

  const MatmulProblem& problem_;
  Lines values_;
  std::optional<Lines> scales_;
  std::optional<Lines> zero_points_;
  std::int64_t block_;  // Of dynamic quantization, or 0.
  bool sums_integers_ = problem_.sums_integers();

  Inputs inputs_;
  Range scale_sizes_{1, 1};
  std::vector<float> block_errors_;
};

}  // namespace benchjit::reference
