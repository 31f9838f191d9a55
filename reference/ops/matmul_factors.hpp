// Reads the dequantized values of src or the weights, and finds how much a kernel may change each by rounding or
// quantizing it before it multiplies.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "reference/core/lines.hpp"
#include "reference/ops/matmul.hpp"

namespace benchjit::reference {

// A stretch of one factor: some consecutive elements along K. The 8 extra elements keep neighbouring arrays from
// sharing their cache sets.
struct alignas(64) FactorStretch {
  using Values = std::array<double, Stretch::max_size + 8>;

  Values values;
  Values sizes;    // The values' magnitudes, with 0 for one that isn't finite.
  Values reaches;  // Each size plus the most that rounding may change it by. Infinite if it may become anything.
};

// The rows of src, or the columns of the weights.
class FactorLines {
 public:
  enum class Side : bool { src, weights };

  FactorLines(const MatmulProblem& problem, Side side);

  // Call this whenever the inputs have changed.
  void start(const Inputs& inputs, const Team& team);

  // For an integer sum, the values are left unscaled, and scale_of_sum() gives the one scale of a whole line.
  void read_values(const Stretch& at, FactorStretch& to) const;
  double scale_of_sum(std::int64_t line) const;

  // Reads the sizes and the reaches too. Returns whether rounding may change any value.
  bool read_all(const Stretch& at, FactorStretch& to) const;

  // The range of the scales' magnitudes, widened to include 1. A scale of zero is ignored, unless all are zero.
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
  std::int64_t block_;  // The block size of dynamic quantization, or 0.
  bool sums_integers_ = problem_.sums_integers();

  Inputs inputs_;
  Range scale_sizes_{1, 1};
  std::vector<float> block_errors_;
};

}  // namespace benchjit::reference
