#include "reference/core/screen.hpp"
#include "reference/core/sums.hpp"
#include "reference/ops/lnorm_rows.hpp"

namespace benchjit::reference {
namespace {

// Adding this to a value's size makes its bound cover what the value may lose to underflow.
constexpr double underflow_size = least_f32 / lnorm_share;

// With g = dy * scale, dx = factor * (g - mean(g) - n * mean(g * n)), where the means are over the row. This gives the
// sum in the brackets. `of_g` and `of_gn` are the row's sums of g and of g * n.
SizedSum gradient_terms(double g, double n, SizedSum of_g, SizedSum of_gn, double inverse_length) {
  return {g - inverse_length * (of_g.sum + n * of_gn.sum),
          std::fabs(g) + inverse_length * (of_g.sizes + (std::fabs(n) + underflow_size) * of_gn.sizes)};
}

// Given statistics don't depend on x, so only the first term is left.
SizedSum gradient_terms(double g) { return {g, std::fabs(g)}; }

Estimate gradient_of(SizedSum terms, double factor) {
  return {factor * terms.sum, factor * (lnorm_share * terms.sizes + least_normal_f32) + least_normal_f32};
}

// A term of a sum, where either factor or their product may underflow.
SizedSum product_of(double a, double b) {
  return {a * b, (std::fabs(a) + underflow_size) * (std::fabs(b) + underflow_size) + underflow_size};
}

class LnormGradientOracle final : public LnormRowsOracle {
 public:
  LnormGradientOracle(LnormOperands operands, LnormGradients gradients)
      : LnormRowsOracle(std::move(operands)),
        gradients_(std::move(gradients)),
        by_column_(columns_of(operands_.src.layout)) {
    add_output(gradients_.diff_src);
    if (gradients_.diff_scale) add_output(*gradients_.diff_scale);
    if (gradients_.diff_shift) add_output(*gradients_.diff_shift);
  }

  std::size_t working_bytes(int threads) const override {
    return LnormRowsOracle::working_bytes(threads) +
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
    const LnormRow row = given_row(at.offset_in(by_row_));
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
    // The gradient of an RMS norm has no term for the mean of g.
    if (operands_.is_rms && !operands_.has_given_statistics) of_g_.set_to_zero();
    visit_outputs(visit);
  }

  void take_terms(Walk& walk) {
    std::array<Room<float>, 3> rooms;
    std::array<Room<double>, 2> row_rooms;
    const Slots rows(walk, by_row_);
    const float* dy = walk.read(gradients_.diff_dst, rooms[0]);
    const auto n = [x = walk.read(operands_.src, rooms[1]), mean = rows.read(means_, row_rooms[0]),
                    factor = rows.read(factors_, row_rooms[1])](std::size_t i, std::size_t row) {
      return normalized(x[i], mean[row], factor[row]);
    };
    if (gradients_.diff_scale) {
      Totals::take_by_element<2>(walk, rows, {&of_dy_n_.sums, &of_dy_n_.sizes}, [=](std::size_t i, std::size_t row) {
        const SizedSum term = product_of(dy[i], n(i, row));
        return std::array{term.sum, term.sizes};
      });
    }
    if (gradients_.diff_shift) {
      Totals::take_by_element<2>(walk, rows, {&of_dy_.sums, &of_dy_.sizes}, [=](std::size_t i, std::size_t) {
        const SizedSum term = product_of(dy[i], 1);
        return std::array{term.sum, term.sizes};
      });
    }
    if (operands_.has_given_statistics) return;
    const float* scale = walk.read_or(operands_.scale, 1, rooms[2]);
    const std::array tables{&of_g_.sums, &of_g_.sizes, &of_gn_.sums, &of_gn_.sizes};
    Totals::take_by_slot(walk, rows, tables, [=](std::size_t i, std::size_t row) {
      const double g = double{dy[i]} * scale[i];
      const SizedSum alone = product_of(g, 1);
      const SizedSum with_n = product_of(g, n(i, row));
      return std::array{alone.sum, alone.sizes, with_n.sum, with_n.sizes};
    });
  }

  void screen(std::size_t output, Walk& walk, Rule rule, Sure& sure) const override {
    Screen<float> screen(walk, rule, sure);
    output == 0 ? start_diff_src(walk, screen) : start_column_sums(output, walk, screen);
    screen.finish();
  }

  void start_column_sums(std::size_t output, Walk& walk, Screen<float>& screen) const {
    std::array<Room<double>, 2> rooms;
    const auto ends = [bound = column_bound(output), sum = column_sums(output).read(walk, rooms)](std::size_t i) {
      return bound.estimate(sum(i)).range();
    };
    screen.start_between(ends, Subnormals::kept);
  }

  void start_diff_src(Walk& walk, Screen<float>& screen) const {
    std::array<Room<float>, 3> rooms;
    std::array<std::array<Room<double>, 2>, 3> row_rooms;
    const Slots rows(walk, by_row_);
    const double* factor = rows.read(factors_, row_rooms[0][0]);
    const auto g = [dy = walk.read(gradients_.diff_dst, rooms[0]), scale = walk.read_or(operands_.scale, 1, rooms[1])](
                       std::size_t i) { return double{dy[i]} * scale[i]; };
    if (operands_.has_given_statistics) {
      const auto ends = [=](std::size_t i, std::size_t row) {
        return gradient_of(gradient_terms(g(i)), factor[row]).range();
      };
      screen.start_between(rows, ends);
      return;
    }
    const auto ends = [=, x = walk.read(operands_.src, rooms[2]), mean = rows.read(means_, row_rooms[0][1]),
                       of_g = of_g_.read(rows, row_rooms[1]), of_gn = of_gn_.read(rows, row_rooms[2]),
                       inverse_length = 1 / length_](std::size_t i, std::size_t row) {
      const double n = (x[i] - mean[row]) * factor[row];
      return gradient_of(gradient_terms(g(i), n, of_g(row), of_gn(row), inverse_length), factor[row]).range();
    };
    screen.start_between(rows, ends);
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

std::unique_ptr<Oracle> lnorm_gradient_oracle(LnormOperands operands, LnormGradients gradients) {
  return std::make_unique<LnormGradientOracle>(std::move(operands), std::move(gradients));
}

}  // namespace benchjit::reference
