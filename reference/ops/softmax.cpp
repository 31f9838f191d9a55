#include "reference/ops/softmax.hpp"

#include "reference/core/elementary.hpp"
#include "reference/core/screen.hpp"
#include "reference/core/sums.hpp"

namespace benchjit::reference {
namespace {

constexpr double softmax_share = 0x1p-17;

// Here `difference` is x - max, and `sum` that of e^(x - max) over the row.
Bounded softmax_of(double difference, double sum, Rule rule) {
  const double y = sum == 0 ? 0 : elementary::exp(difference) / sum;
  if (y == 0) return exactly(0, ZeroSigns::equal);
  // Other libraries' exponentials stop short of f32's least values.
  const double underflow = rule == Rule::loose ? 0x1p-100 : least_f32;
  Bounded result = around({y, y * (softmax_share + 0x1p-23 * std::fabs(difference)) + underflow});
  if (result.range.low < 0) result.range.low = 0;
  return result;
}

Estimate logsoftmax_of(double difference, double log_sum, const Spacing& f32_spacing) {
  const double y = difference - log_sum;
  return {y, softmax_share + 2 * f32_spacing.at(y)};
}

class SoftmaxOracle final : public Oracle {
 public:
  SoftmaxOracle(SoftmaxKind kind, std::size_t axis, Operand src, const Chain& chain, Operand dst)
      : kind_(kind),
        src_(std::move(src)),
        dst_(std::move(dst)),
        stages_(chain, in_f32, dst_.type),
        rows_(src_.layout.rows_along(axis)) {
    add_output(dst_);
  }

  Facts facts(std::size_t /*output*/, const Element& at) const override {
    return {{"maximum", maxima_[at.offset_in(rows_)]}};
  }

  std::size_t working_bytes(int threads) const override { return 4 * Totals::bytes_for(src_.layout, rows_, threads); }

 private:
  Allowed define(std::size_t /*output*/, const Element& at, Rule rule) const override {
    const std::size_t row = at.offset_in(rows_);
    if (maxima_[row] == infinity) return stages_.finish(unjudged(not_a_number), at, rule);
    const double difference = in_f32(at.value(src_)) - maxima_[row];
    if (kind_ != SoftmaxKind::logsoftmax) return stages_.finish(softmax_of(difference, sums_.at(at), rule), at, rule);
    return stages_.finish(around(logsoftmax_of(difference, log_sums_[row], Spacing::of(Type::f32))), at, rule);
  }

  void summarize_and_visit(const Visit& visit) override {
    Totals::add_up(walker(), src_.layout, {&largest_}, [&](Walk& walk) {
      Room<float> room;
      largest_.take(walk, [x = walk.read(src_, room)](std::size_t i) { return x[i]; });
    });
    maxima_.assign(largest_.values().begin(), largest_.values().end());
    if (kind_ == SoftmaxKind::softmax_inf_as_zero) std::ranges::replace(maxima_, -INFINITY, 0.0F);

    Totals::add_up(walker(), src_.layout, {&sums_}, [&](Walk& walk) {
      std::array<Room<float>, 2> rooms;
      sums_.take(walk, [x = walk.read(src_, rooms[0]), maximum = walk.read(rows_, maxima_, rooms[1])](std::size_t i) {
        return elementary::exp(double{x[i]} - maximum[i]);
      });
    });
    if (kind_ == SoftmaxKind::logsoftmax) {
      log_sums_.resize(maxima_.size());
      true_values({FunctionKind::log}, sums_.values().data(), log_sums_.data(), log_sums_.size());
    } else {
      inverse_sums_.resize(maxima_.size());
      std::ranges::transform(sums_.values(), inverse_sums_.begin(),
                             [](double sum) { return sum == 0 ? 0 : static_cast<float>(1 / sum); });
    }
    visit_outputs(visit);
  }

  void screen(std::size_t /*output*/, Walk& walk, Rule rule, Sure& sure) const override {
    std::array<Room<float>, 3> rooms;
    const float* x = walk.read(src_, rooms[0]);
    const float* maximum = walk.read(rows_, maxima_, rooms[1]);
    Screen<float> screen(walk, rule, sure);
    if (kind_ == SoftmaxKind::logsoftmax) {
      Room<double> room;
      const auto ends = [=, log_sum = walk.read(rows_, log_sums_, room),
                         spacing = Spacing::of(Type::f32)](std::size_t i) {
        return logsoftmax_of(double{x[i]} - maximum[i], log_sum[i], spacing).range();
      };
      screen.start_between(ends);
    } else {
      // Rounding x - max takes half of the bound's second term, and the rest of f32's errors under 1/8 of its first.
      constexpr auto share = static_cast<float>(0.75 * softmax_share);
      const auto ends = [=, inverse = walk.read(rows_, inverse_sums_, rooms[2])](std::size_t i) {
        const elementary::RoughExponential power(x[i] - maximum[i]);
        return Witnesses<float>{power.times(inverse[i] * (1 - share)), power.times(inverse[i] * (1 + share))};
      };
      screen.start_between(ends);
    }
    screen.follow(stages_).finish();
  }

  SoftmaxKind kind_;
  Operand src_;
  Operand dst_;
  Stages stages_;
  Layout rows_;
  Totals largest_{rows_, Total::maximum};
  Totals sums_{rows_, Total::sum};
  std::vector<float> maxima_;
  std::vector<double> log_sums_;
  std::vector<float> inverse_sums_;  // For the screen.
};

// dx = first - weight * the row's sum. That is y dy - y (sum of y dy), and for the logarithm dy - e^y (sum of dy).
struct SoftmaxGradient {
  SumBound bound;
  double lost;         // To underflow, by one product.
  double lost_weight;  // The same, by the weight.

  Estimate operator()(double first, double weight, SizedSum row) const {
    const double second = row.sum * weight;
    const double from_sum = std::fabs(weight) * (bound.estimate(row).error + lost);
    const double from_terms = 0x1p-21 * (std::fabs(first) + std::fabs(second));
    return {first - second, from_sum + from_terms + lost_weight * std::fabs(row.sum) + 2 * lost};
  }
};

class SoftmaxGradientOracle final : public Oracle {
 public:
  SoftmaxGradientOracle(SoftmaxKind kind, std::size_t axis, Operand dst, Operand diff_dst, Operand diff_src)
      : is_log_(kind == SoftmaxKind::logsoftmax),
        terms_(dst.layout.dims()[axis]),
        dst_(std::move(dst)),
        diff_dst_(std::move(diff_dst)),
        diff_src_(std::move(diff_src)),
        rows_(dst_.layout.rows_along(axis)) {
    add_output(diff_src_);
  }

  Facts facts(std::size_t /*output*/, const Element& at) const override {
    return {{"sum", sums_.at(at).sum}, {"sum_of_magnitudes", sums_.at(at).sizes}};
  }

  std::size_t working_bytes(int threads) const override { return 2 * Totals::bytes_for(dst_.layout, rows_, threads); }

 private:
  SoftmaxGradient formula_for(Subnormals subnormals) const {
    return {SumBound(Type::f32, terms_, subnormals, has_exact_sums()),
            subnormals == Subnormals::flushed ? least_normal_f32 : least_f32, is_log_ ? least_normal_f32 : 0};
  }

  Allowed define(std::size_t /*output*/, const Element& at, Rule rule) const override {
    const double y = in_f32(at.value(dst_));
    const double dy = in_f32(at.value(diff_dst_));
    const double first = is_log_ ? dy : y * dy;
    const double weight = is_log_ ? elementary::exp(y) : y;
    const SizedSum row = sums_.at(at);
    const SoftmaxGradient formula = formula_for(at.subnormals());
    Bounded dx = around(formula(first, weight, row));

    const double most = formula.bound.overflow;
    const bool may_overflow = row.sizes > most || std::fabs(first) + std::fabs(row.sum * weight) > most ||
                              std::fabs(dy) + std::fabs(row.sum) > most || weight > greatest_f32;
    if (may_overflow) dx.range = anything;
    return Allowed::rounded(dx, in_f32, diff_src_.type, rule, Subnormals::flushed);
  }

  void summarize_and_visit(const Visit& visit) override {
    Totals::add_up(walker(), dst_.layout, {&sums_.sums, &sums_.sizes}, [&](Walk& walk) {
      std::array<Room<float>, 2> rooms;
      const float* weight = is_log_ ? walk.repeated(1, rooms[0]) : walk.read(dst_, rooms[0]);
      sums_.take(walk, [weight, dy = walk.read(diff_dst_, rooms[1])](std::size_t i) {
        const double term = double{dy[i]} * weight[i];
        return SizedSum{term, std::fabs(term)};
      });
    });
    visit_outputs(visit);
  }

  void screen(std::size_t /*output*/, Walk& walk, Rule rule, Sure& sure) const override {
    std::array<Room<float>, 2> rooms;
    std::array<Room<double>, 2> row_rooms;
    const float* y = walk.read(dst_, rooms[0]);
    const float* dy = walk.read(diff_dst_, rooms[1]);
    const auto dx = [formula = formula_for(Subnormals::kept), row = sums_.read(walk, row_rooms)](
                        double first, double weight, std::size_t i) { return formula(first, weight, row(i)).range(); };
    Screen<float> screen(walk, rule, sure);
    if (is_log_)
      return screen.start_between([=](std::size_t i) { return dx(dy[i], elementary::exp(y[i]), i); }).finish();
    screen.start_between([=](std::size_t i) { return dx(double{y[i]} * dy[i], y[i], i); }).finish();
  }

  bool is_log_;
  std::int64_t terms_;
  Operand dst_;
  Operand diff_dst_;
  Operand diff_src_;
  Layout rows_;
  SizedSums sums_{rows_};
};

}  // namespace

std::unique_ptr<Oracle> softmax_oracle(SoftmaxKind kind, std::size_t axis, Operand src, const Chain& chain,
                                       Operand dst) {
  return std::make_unique<SoftmaxOracle>(kind, axis, std::move(src), chain, std::move(dst));
}

std::unique_ptr<Oracle> softmax_gradient_oracle(SoftmaxKind kind, std::size_t axis, Operand dst, Operand diff_dst,
                                                Operand diff_src) {
  return std::make_unique<SoftmaxGradientOracle>(kind, axis, std::move(dst), std::move(diff_dst), std::move(diff_src));
}

}  // namespace benchjit::reference
