// What lnorm's forward and backward references share: the statistics of each row, and the normalized value
// n = (x - mean) / sqrt(variance + eps).
#pragma once

#include "reference/core/totals.hpp"
#include "reference/ops/lnorm.hpp"

namespace benchjit::reference {

// The bound: n may be off by this share of 1 + |n|, and a sum by this share of its terms' sizes.
inline constexpr double lnorm_share = 0x1p-16;

// From here on, a value with that share of error may be infinite.
inline constexpr double near_overflow = greatest_f32 * (1 - lnorm_share);

struct LnormRow {
  double mean;
  double variance;  // In an RMS norm the mean is 0, and this is the mean square.
  double eps;
  bool is_constant = false;
  bool squares_overflow = false;
  double mean_error = 0;  // Above 0 only if the kernel is allowed to round its mean to f32.

  // Below this variance + eps, the squares of the row's differences from its mean underflow in f32.
  bool squares_underflow() const { return std::fabs(variance + eps) < 0x1p-100; }

  // What the differences are multiplied by. Squares that underflow may add up to 0.
  double factor() const { return 1 / std::sqrt(squares_underflow() ? 0 : variance + eps); }
};

// Gives infinity if n, or the difference on the way to it, may overflow f32.
inline double normalized(double x, double mean, double factor) {
  const double difference = x - mean;
  const double n = difference * factor;
  return choose((std::fabs(difference) > greatest_f32) | (std::fabs(n) > near_overflow), infinity, n);
}

// Holds the mean and the variance of each row.
class LnormRowsOracle : public Oracle {
 public:
  Facts facts(std::size_t output, const Element& at) const override {
    if (outputs()[output].tensor->layout.dims() != operands_.src.layout.dims() || operands_.variance) return {};
    if (operands_.is_rms) return {{"mean_square", variances_[at.offset_in(by_row_)]}};
    return {{"mean", means_[at.offset_in(by_row_)]}, {"variance", variances_[at.offset_in(by_row_)]}};
  }

  std::size_t working_bytes(int threads) const override {
    return 8 * Totals::bytes_for(operands_.src.layout, by_row_, threads);
  }

 protected:
  explicit LnormRowsOracle(LnormOperands operands)
      : operands_(std::move(operands)),
        length_(static_cast<double>(operands_.src.layout.dims().back())),
        by_row_(operands_.src.layout.rows_along(operands_.src.layout.dims().size() - 1)) {}

  // Fills the table with the first element of each of the operand's rows, or with zeros if there is no operand.
  template <class Real>
  void read_table(const Operand* operand, std::vector<Real>& table) {
    table.assign(static_cast<std::size_t>(by_row_.size()), 0);
    if (operand == nullptr || operand->layout.size() == 0) return;
    walker().for_each_strip(by_row_, [&](Walk& walk) {
      Room<float> room;
      std::copy_n(walk.read(*operand, room), walk.size(), &table[walk.strips().start()]);
    });
  }

  void read_statistics() {
    read_table(operands_.mean && !operands_.is_rms ? &*operands_.mean : nullptr, means_);
    read_table(&*operands_.variance, variances_);
  }

  LnormRow given_row(std::size_t row) const { return {means_[row], variances_[row], operands_.eps}; }

  LnormOperands operands_;
  double length_;
  Layout by_row_;
  std::vector<double> means_;
  std::vector<double> variances_;
};

}  // namespace benchjit::reference
