#include "reference/core/screen.hpp"
#include "reference/ops/lnorm_rows.hpp"

namespace benchjit::reference {
namespace {

// A mean that a kernel keeps in f32 may be off by this share of its size.
constexpr double rounded_mean_share = 0x1p-20;

// A mean that is off moves n, and adds the square of its error to the variance, which shrinks n.
double error_from_mean(double n, const LnormRow& row) {
  if (row.mean_error == 0) return 0;
  const double moved = row.mean_error * row.factor();
  return moved + std::fabs(n) * (1 - 1 / std::sqrt(1 + moved * moved));
}

Bounded lnorm_of(double x, const LnormRow& row, double scale, double shift) {
  const double n = row.is_constant ? 0 : normalized(x, row.mean, row.factor());
  const double y = n * scale + shift;
  if (row.squares_overflow || row.squares_underflow() || std::isinf(n)) return unjudged(y);
  // The shift can't bring back a product that has overflowed, unless the two are fused.
  if (std::fabs(n * scale) > near_overflow && n * scale * shift < 0) return unjudged(y);
  const bool is_exact = (row.is_constant && row.mean_error == 0) || row.variance + row.eps == infinity;
  if (is_exact) return exactly(y, ZeroSigns::equal);
  return around({y, std::fabs(scale) * (lnorm_share * (1 + std::fabs(n)) + error_from_mean(n, row))});
}

Estimate saved_mean(double mean, double mean_size) { return {mean, lnorm_share * mean_size + least_normal_f32}; }

// An error that is tiny beside eps changes no result, so it is allowed too.
Estimate saved_variance(double variance, double eps) {
  return {variance, lnorm_share * (variance + eps / 256) + least_normal_f32};
}

class LnormOracle final : public LnormRowsOracle {
 public:
  LnormOracle(LnormOperands operands, std::optional<Operand> shift, const Chain& chain, Operand dst)
      : LnormRowsOracle(std::move(operands)),
        shift_(std::move(shift)),
        dst_(std::move(dst)),
        stages_(chain, in_f32, dst_.type) {
    add_output(dst_);
    if (operands_.has_given_statistics) return;
    if (operands_.mean) add_output(*operands_.mean, by_row_);
    if (operands_.variance) add_output(*operands_.variance, by_row_);
  }

 private:
  bool is_mean(std::size_t output) const { return operands_.mean && output == 1; }

  LnormRow row_at(std::size_t offset, Conventions conventions = {}) const {
    LnormRow row = given_row(offset);
    if (operands_.has_given_statistics) return row;
    const double squares = squares_.values()[offset];
    row.is_constant = squares == 0;
    if (conventions.rounded_mean && std::isfinite(row.mean)) row.mean_error = rounded_mean_share * std::fabs(row.mean);
    row.squares_overflow =
        squares == infinity || length_ * (row.variance + row.mean * row.mean) > greatest_f32 / 2 || length_ == 0;
    return row;
  }

  Allowed define(std::size_t output, const Element& at, Rule rule) const override {
    const LnormRow row = row_at(at.offset_in(by_row_), at.conventions());
    if (output == 0) {
      const double x = in_f32(at.value(operands_.src));
      return stages_.finish(lnorm_of(x, row, at.value_or(operands_.scale, 1), at.value_or(shift_, 0)), at, rule);
    }
    Bounded saved =
        around(is_mean(output) ? saved_mean(row.mean, sizes_.at(at) / length_) : saved_variance(row.variance, row.eps));
    if (!is_mean(output)) saved.range.high += row.mean_error * row.mean_error;
    if (row.squares_overflow) saved.range = anything;
    return Allowed::rounded(saved, in_f32, outputs()[output].tensor->type, rule);
  }

  void summarize_and_visit(const Visit& visit) override {
    operands_.has_given_statistics ? read_statistics() : find_statistics();
    prepare_screen();
    visit_outputs(visit);
  }

  // The sums are of differences from each row's first element. Sums of x and of its square would cancel in the variance
  // if the mean is large. An RMS norm takes its differences from 0.
  void find_statistics() {
    read_table(operands_.is_rms ? nullptr : &operands_.src, firsts_);
    for (double& first : firsts_) first = std::isfinite(first) ? first : 0;
    Totals::add_up(walker(), operands_.src.layout, {&differences_, &squares_, &sizes_}, [&](Walk& walk) {
      Room<float> room;
      Room<double> row_room;
      const Slots rows(walk, by_row_);
      const float* x = walk.read(operands_.src, room);
      const double* first = rows.read(firsts_, row_room);
      Totals::take_by_slot<3>(walk, rows, {&differences_, &squares_, &sizes_}, [=](std::size_t i, std::size_t row) {
        const double difference = x[i] - first[row];
        return std::array{difference, difference * difference, std::fabs(double{x[i]})};
      });
    });
    means_.resize(firsts_.size());
    variances_.resize(firsts_.size());
    for (std::size_t row = 0; row < means_.size(); ++row) {
      const double offset = operands_.is_rms ? 0 : differences_.values()[row] / length_;
      means_[row] = firsts_[row] + offset;
      variances_[row] = std::max(squares_.values()[row] / length_ - offset * offset, 0.0);
    }
  }

  // The screen computes in f32. It keeps each mean as the sum of two floats, so that x - mean is still accurate.
  void prepare_screen() {
    for (std::vector<float>* table : {&mean_heads_, &mean_tails_, &factors_}) table->resize(means_.size());
    for (std::size_t i = 0; i < means_.size(); ++i) {
      const LnormRow row = row_at(i);
      mean_heads_[i] = static_cast<float>(row.mean);
      mean_tails_[i] = std::isfinite(row.mean) ? static_cast<float>(row.mean - mean_heads_[i]) : 0;
      factors_[i] = row.is_constant ? 0 : static_cast<float>(row.factor());
    }
  }

  void screen(std::size_t output, Walk& walk, Rule rule, Sure& sure) const override {
    Screen<float> screen(walk, rule, sure);
    output == 0 ? screen_results(walk, screen) : screen_statistic(output, walk, screen);
  }

  void screen_results(Walk& walk, Screen<float>& screen) const {
    std::array<Room<float>, 6> rooms;
    const Slots rows(walk, by_row_);
    const float* x = walk.read(operands_.src, rooms[0]);
    const float* scale = walk.read_or(operands_.scale, 1, rooms[1]);
    const float* shift = walk.read_or(shift_, 0, rooms[2]);
    const float* mean_head = rows.read(mean_heads_, rooms[3]);
    const float* mean_tail = rows.read(mean_tails_, rooms[4]);
    const float* factor = rows.read(factors_, rooms[5]);
    // This n has a relative error under 2^-21, and the witnesses use only three quarters of the bound. Applying the
    // scale and the shift in one fused step rounds once more, as the definition does.
    screen.start_between(rows, [=](std::size_t i, std::size_t row) {
      const float n = (x[i] - mean_head[row] - mean_tail[row]) * factor[row];
      const float share = factor[row] == 0 ? 0 : static_cast<float>(0.75 * lnorm_share);
      const float error = std::copysign(share * (1 + std::fabs(n)), scale[i]);
      return Witnesses<float>{std::fma(n - error, scale[i], shift[i]), std::fma(n + error, scale[i], shift[i])};
    });
    screen.follow(stages_).finish();
  }

  void screen_statistic(std::size_t output, Walk& walk, Screen<float>& screen) const {
    std::array<Room<double>, 2> rooms;
    const double* value = walk.read(by_row_, is_mean(output) ? means_ : variances_, rooms[0]);
    const auto ends = [value, size = sizes_.read(walk, rooms[1]), length = length_, eps = operands_.eps,
                       of_mean = is_mean(output)](std::size_t i) {
      return (of_mean ? saved_mean(value[i], size[i] / length) : saved_variance(value[i], eps)).range();
    };
    screen.start_between(ends, Subnormals::kept).finish();
  }

  std::optional<Operand> shift_;
  Operand dst_;
  Stages stages_;
  Totals differences_{by_row_, Total::sum};
  Totals squares_{by_row_, Total::sum};
  Totals sizes_{by_row_, Total::sum};
  std::vector<double> firsts_;
  std::vector<float> mean_heads_;
  std::vector<float> mean_tails_;
  std::vector<float> factors_;  // 0 for a constant row, whose results must equal the shift.
};

}  // namespace

std::unique_ptr<Oracle> lnorm_oracle(LnormOperands operands, std::optional<Operand> shift, const Chain& chain,
                                     Operand dst) {
  return std::make_unique<LnormOracle>(std::move(operands), std::move(shift), chain, std::move(dst));
}

}  // namespace benchjit::reference
