#include "reference/ops/lnorm.hpp"

#include "reference/core/screen.hpp"
#include "reference/core/sums.hpp"

namespace benchjit::reference {
namespace {

// Of 1 + |n|, for a normalized value n, and of the sizes of the terms that it goes into.
constexpr double lnorm_share = 0x1p-16;

// From here on, a value with that share of error may be infinite.
constexpr double near_overflow = greatest_f32 * (1 - lnorm_share);

// Added to a size, it makes that share cover what the value may lose to underflow.
constexpr double underflow_size = least_f32 / lnorm_share;

// Below this variance + eps, the squares of a row's differences underflow.
constexpr double least_variance = 0x1p-100;

// Of its size, for a mean that is kept in f32.
constexpr double rounded_mean_share = 0x1p-20;

struct Row {
  double mean;
  double variance;
  double eps;
  bool is_constant = false;
  bool squares_overflow = false;
  double mean_error = 0;  // Where a rounded mean is allowed.

  bool squares_underflow() const { return std::fabs(variance + eps) < least_variance; }

  // In f32, squares that underflow may add up to 0.
  double factor() const { return 1 / std::sqrt(squares_underflow() ? 0 : variance + eps); }
};

// n, which is infinite if it or its difference may overflow f32.
double normalized(double x, double mean, double factor) {
  const double difference = x - mean;
  const double n = difference * factor;
  return choose((std::fabs(difference) > greatest_f32) | (std::fabs(n) > near_overflow), infinity, n);
}

// A mean that is off moves n, and adds the square of its error to the variance, which shrinks n.
double error_from_mean(double n, const Row& row) {
  if (row.mean_error == 0) return 0;
  const double moved = row.mean_error * row.factor();
  return moved + std::fabs(n) * (1 - 1 / std::sqrt(1 + moved * moved));
}

Bounded lnorm_of(double x, const Row& row, double scale, double shift) {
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

// What can't be seen beside eps doesn't count.
Estimate saved_variance(double variance, double eps) {
  return {variance, lnorm_share * (variance + eps / 256) + least_normal_f32};
}

// With g = dy * scale, dx = factor * (g - mean of g - n * mean of g n). These are the terms in the brackets.
SizedSum gradient_terms(double g, double n, SizedSum of_g, SizedSum of_gn, double inverse_length) {
  return {g - inverse_length * (of_g.sum + n * of_gn.sum),
          std::fabs(g) + inverse_length * (of_g.sizes + (std::fabs(n) + underflow_size) * of_gn.sizes)};
}

// Given statistics leave the first alone.
SizedSum gradient_terms(double g) { return {g, std::fabs(g)}; }

Estimate gradient_of(SizedSum terms, double factor) {
  return {factor * terms.sum, factor * (lnorm_share * terms.sizes + least_normal_f32) + least_normal_f32};
}

// A term of a sum, where either factor or their product may underflow.
SizedSum product_of(double a, double b) {
  return {a * b, (std::fabs(a) + underflow_size) * (std::fabs(b) + underflow_size) + underflow_size};
}

// What both directions have: the statistics of each row.
class RowsOracle : public Oracle {
 public:
  Facts facts(std::size_t output, const Element& at) const override {
    if (outputs()[output].tensor->layout.dims() != operands_.src.layout.dims() || operands_.variance) return {};
    return {{"mean", means_[at.offset_in(by_row_)]}, {"variance", variances_[at.offset_in(by_row_)]}};
  }

  std::size_t working_bytes(int threads) const override {
    return 7 * Totals::bytes_for(operands_.src.layout, by_row_, threads);
  }

 protected:
  explicit RowsOracle(LnormOperands operands)
      : operands_(std::move(operands)),
        length_(static_cast<double>(operands_.src.layout.dims().back())),
        by_row_(operands_.src.layout.rows_along(operands_.src.layout.dims().size() - 1)) {}

  // The first element of each of the operand's rows, or 0 for all.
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

  Row given_row(std::size_t row) const { return {means_[row], variances_[row], operands_.eps}; }

  LnormOperands operands_;
  double length_;
  Layout by_row_;
  std::vector<double> means_;
  std::vector<double> variances_;
};

class LnormOracle final : public RowsOracle {
 public:
  LnormOracle(LnormOperands operands, std::optional<Operand> shift, const Chain& chain, Operand dst)
      : RowsOracle(std::move(operands)),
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

  Row row_at(std::size_t offset, Conventions conventions = {}) const {
    Row row = given_row(offset);
    if (operands_.has_given_statistics) return row;
    const double squares = squares_.values()[offset];
    row.is_constant = squares == 0;
    if (conventions.rounded_mean && std::isfinite(row.mean)) row.mean_error = rounded_mean_share * std::fabs(row.mean);
    row.squares_overflow =
        squares == infinity || length_ * (row.variance + row.mean * row.mean) > greatest_f32 / 2 || length_ == 0;
    return row;
  }

  Allowed define(std::size_t output, const Element& at, Rule rule) const override {
    const Row row = row_at(at.offset_in(by_row_), at.conventions());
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
    factors_.resize(means_.size());
    for (std::size_t i = 0; i < factors_.size(); ++i)
      factors_[i] = row_at(i).is_constant ? 0 : static_cast<float>(row_at(i).factor());
    visit_outputs(visit);
  }

  // Differences from a row's first element don't cancel in the variance, however large the mean.
  void find_statistics() {
    read_table(operands_.is_rms ? nullptr : &operands_.src, firsts_);
    for (float& first : firsts_) first = std::isfinite(first) ? first : 0;
    Totals::add_up(walker(), operands_.src.layout, {&differences_, &squares_, &sizes_}, [&](Walk& walk) {
      std::array<Room<float>, 2> rooms;
      const float* x = walk.read(operands_.src, rooms[0]);
      const float* first = walk.read(by_row_, firsts_, rooms[1]);
      const auto difference = [=](std::size_t i) { return double{x[i]} - first[i]; };
      squares_.take(walk, [=](std::size_t i) { return difference(i) * difference(i); });
      if (!operands_.is_rms) differences_.take(walk, difference);
      if (operands_.mean) sizes_.take(walk, [x](std::size_t i) { return std::fabs(x[i]); });
    });
    means_.resize(firsts_.size());
    variances_.resize(firsts_.size());
    for (std::size_t row = 0; row < means_.size(); ++row) {
      const double offset = differences_.values()[row] / length_;
      means_[row] = firsts_[row] + offset;
      variances_[row] = std::max(squares_.values()[row] / length_ - offset * offset, 0.0);
    }
  }

  void screen(std::size_t output, Walk& walk, Rule rule, Sure& sure) const override {
    Screen<float> screen(walk, rule, sure);
    Room<double> room;
    if (output != 0) {
      const double* value = walk.read(by_row_, is_mean(output) ? means_ : variances_, room);
      const auto ends = [value, size = sizes_.read(walk, room), length = length_, eps = operands_.eps,
                         of_mean = is_mean(output)](std::size_t i) {
        return (of_mean ? saved_mean(value[i], size[i] / length) : saved_variance(value[i], eps)).range();
      };
      return screen.start_between(ends, Subnormals::kept).finish();
    }
    std::array<Room<float>, 4> rooms;
    const float* x = walk.read(operands_.src, rooms[0]);
    const double* mean = walk.read(by_row_, means_, room);
    const float* factor = walk.read(by_row_, factors_, rooms[1]);
    const float* scale = walk.read_or(operands_.scale, 1, rooms[2]);
    const float* shift = walk.read_or(shift_, 0, rooms[3]);
    // This n is good to 2^-22 of itself. Fusing leaves each witness one more rounding, which any result has.
    screen.start_between([=](std::size_t i) {
      const float n = static_cast<float>(x[i] - mean[i]) * factor[i];
      const float share = factor[i] == 0 ? 0 : static_cast<float>(0.75 * lnorm_share);
      const float error = std::copysign(share * (1 + std::fabs(n)), scale[i]);
      return Witnesses<float>{std::fma(n - error, scale[i], shift[i]), std::fma(n + error, scale[i], shift[i])};
    });
    screen.follow(stages_).finish();
  }

  std::optional<Operand> shift_;
  Operand dst_;
  Stages stages_;
  Totals differences_{by_row_, Total::sum};
  Totals squares_{by_row_, Total::sum};
  Totals sizes_{by_row_, Total::sum};
  std::vector<float> firsts_;
  std::vector<float> factors_;  // For the screen, and 0 where the result must be the shift.
};

class LnormGradientOracle final : public RowsOracle {
 public:
  LnormGradientOracle(LnormOperands operands, LnormGradients gradients)
      : RowsOracle(std::move(operands)),
        gradients_(std::move(gradients)),
        by_column_(columns_of(operands_.src.layout)) {
    add_output(gradients_.diff_src);
    if (gradients_.diff_scale) add_output(*gradients_.diff_scale);
    if (gradients_.diff_shift) add_output(*gradients_.diff_shift);
  }

  std::size_t working_bytes(int threads) const override {
    return RowsOracle::working_bytes(threads) +
           4 * Totals::bytes_for(by_column_, by_column_, 1) * static_cast<std::size_t>(threads);
  }

 private:
  static Layout columns_of(const Layout& src) {
    Index dims(src.dims().size(), 1);
    dims.back() = src.dims().back();
    return src.plain(std::move(dims));
  }

  bool is_of_scale(std::size_t output) const { return gradients_.diff_scale && output == 1; }
  const SizedSums& column_sums(std::size_t output) const { return is_of_scale(output) ? of_dy_n_ : of_dy_; }

  SumBound column_bound(std::size_t output) const {
    SumBound bound(Type::f32, by_row_.elements(), Subnormals::flushed, has_exact_sums() && !is_of_scale(output));
    // Each n has been rounded a few times too.
    if (is_of_scale(output)) bound.share += 0x1p-20;
    return bound;
  }

  Bounded diff_src(const Element& at) const {
    const Row row = given_row(at.offset_in(by_row_));
    const double factor = row.factor();
    const double g = in_f32(at.value(gradients_.diff_dst)) * at.value_or(operands_.scale, 1);
    SizedSum terms = gradient_terms(g);
    bool may_overflow = false;
    if (!operands_.has_given_statistics) {
      const double n = normalized(in_f32(at.value(operands_.src)), row.mean, factor);
      terms = gradient_terms(g, n, of_g_.at(at), of_gn_.at(at), 1 / length_);
      may_overflow = of_g_.at(at).sizes + of_gn_.at(at).sizes > greatest_f32 / 2;
    }
    const Estimate dx = gradient_of(terms, factor);
    if (may_overflow || terms.sizes > greatest_f32 / 2 || row.squares_underflow()) return unjudged(dx.value);
    return around(dx);
  }

  Allowed define(std::size_t output, const Element& at, Rule rule) const override {
    const Bounded result = output == 0 ? diff_src(at) : column_bound(output)(column_sums(output).at(at));
    return Allowed::rounded(result, in_f32, outputs()[output].tensor->type, rule);
  }

  void summarize_and_visit(const Visit& visit) override {
    read_statistics();
    factors_.resize(means_.size());
    for (std::size_t row = 0; row < factors_.size(); ++row) factors_[row] = given_row(row).factor();
    const std::vector<Totals*> tables{&of_g_.sums,  &of_g_.sizes,  &of_gn_.sums,   &of_gn_.sizes,
                                      &of_dy_.sums, &of_dy_.sizes, &of_dy_n_.sums, &of_dy_n_.sizes};
    if (!operands_.has_given_statistics || outputs().size() > 1) {
      Totals::add_up(walker(), operands_.src.layout, tables, [&](Walk& walk) { take_terms(walk); });
    }
    visit_outputs(visit);
  }

  void take_terms(Walk& walk) {
    std::array<Room<float>, 2> rooms;
    std::array<Room<double>, 2> row_rooms;
    double* const n = row_rooms[0].data();
    for_each_lane(walk.size(),
                  [n, x = walk.read(operands_.src, rooms[0]), mean = walk.read(by_row_, means_, row_rooms[1]),
                   factor = walk.read(by_row_, factors_, row_rooms[0])](std::size_t i) {
                    n[i] = normalized(x[i], mean[i], factor[i]);
                  });
    const float* dy = walk.read(gradients_.diff_dst, rooms[0]);
    if (gradients_.diff_scale) of_dy_n_.take(walk, [=](std::size_t i) { return product_of(dy[i], n[i]); });
    if (gradients_.diff_shift) of_dy_.take(walk, [=](std::size_t i) { return product_of(dy[i], 1); });
    if (operands_.has_given_statistics) return;
    const float* scale = walk.read_or(operands_.scale, 1, rooms[1]);
    of_gn_.take(walk, [=](std::size_t i) { return product_of(double{dy[i]} * scale[i], n[i]); });
    if (!operands_.is_rms) of_g_.take(walk, [=](std::size_t i) { return product_of(double{dy[i]} * scale[i], 1); });
  }

  void screen(std::size_t output, Walk& walk, Rule rule, Sure& sure) const override {
    const auto screen_with = [&](auto estimate) {
      const auto ends = [estimate](std::size_t i) { return estimate(i).range(); };
      Screen<float>(walk, rule, sure).start_between(ends, Subnormals::kept).finish();
    };
    std::array<std::array<Room<double>, 2>, 2> sum_rooms;
    if (output != 0) {
      return screen_with([bound = column_bound(output), sum = column_sums(output).read(walk, sum_rooms[0])](
                             std::size_t i) { return bound.estimate(sum(i)); });
    }
    std::array<Room<float>, 3> rooms;
    std::array<Room<double>, 2> row_rooms;
    const double* factor = walk.read(by_row_, factors_, row_rooms[0]);
    const auto g = [dy = walk.read(gradients_.diff_dst, rooms[0]), scale = walk.read_or(operands_.scale, 1, rooms[1])](
                       std::size_t i) { return double{dy[i]} * scale[i]; };
    if (operands_.has_given_statistics) {
      return screen_with([=](std::size_t i) { return gradient_of(gradient_terms(g(i)), factor[i]); });
    }
    screen_with([=, x = walk.read(operands_.src, rooms[2]), mean = walk.read(by_row_, means_, row_rooms[1]),
                 of_g = of_g_.read(walk, sum_rooms[0]), of_gn = of_gn_.read(walk, sum_rooms[1]),
                 inverse_length = 1 / length_](std::size_t i) {
      const double n = (double{x[i]} - mean[i]) * factor[i];
      return gradient_of(gradient_terms(g(i), n, of_g(i), of_gn(i), inverse_length), factor[i]);
    });
  }

  LnormGradients gradients_;
  Layout by_column_;
  SizedSums of_g_{by_row_};
  SizedSums of_gn_{by_row_};
  SizedSums of_dy_{by_column_};
  SizedSums of_dy_n_{by_column_};
  std::vector<double> factors_;
};

}  // namespace

std::unique_ptr<Oracle> lnorm_oracle(LnormOperands operands, std::optional<Operand> shift, const Chain& chain,
                                     Operand dst) {
  return std::make_unique<LnormOracle>(std::move(operands), std::move(shift), chain, std::move(dst));
}

std::unique_ptr<Oracle> lnorm_gradient_oracle(LnormOperands operands, LnormGradients gradients) {
  return std::make_unique<LnormGradientOracle>(std::move(operands), std::move(gradients));
}

}  // namespace benchjit::reference
