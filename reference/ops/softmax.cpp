#include "reference/ops/softmax.hpp"

#include "reference/core/elementary.hpp"
#include "reference/core/totals.hpp"
#include "reference/core/vectorised.hpp"

namespace benchjit::reference {
namespace {

class SoftmaxOracle final : public Oracle {
 public:
  SoftmaxOracle(SoftmaxKind kind, std::size_t axis, Operand src, Chain chain, Operand dst)
      : kind_(kind),
        src_(std::move(src)),
        chain_(std::move(chain)),
        dst_(std::move(dst)),
        rows_(src_.layout.rows_along(axis)) {
    add_output(dst_);
  }

  Facts facts(std::size_t /*output*/, const Index& index) const override { return {{"maximum", maxima_.at(index)}}; }

  std::size_t working_bytes(int threads) const override { return 2 * Totals::bytes_for(src_.layout, rows_, threads); }

 private:
  void summarize_and_visit(const Visit& visit) override {
    const int threads = Totals::threads_for(src_.layout, rows_, walker().threads());
    maxima_.clear(threads);
    walker().for_each_strip(src_.layout, threads, [&](Walk& walk) {
      Values x;
      walk.read(src_, x);
      maxima_.take(walk, x);
    });
    maxima_.finish();
    if (kind_ == SoftmaxKind::softmax_inf_as_zero) std::ranges::replace(maxima_.values(), -infinity, 0.0);

    divisors_.clear(threads);
    walker().for_each_strip(src_.layout, threads, [&](Walk& walk) {
      Values x;
      Values maxima;
      read_differences(walk, x, maxima);
      true_values({FunctionKind::exp}, x.data(), x.data(), walk.size());
      divisors_.take(walk, x);
    });
    divisors_.finish();
    const std::span<double> sums = divisors_.values();
    if (kind_ == SoftmaxKind::logsoftmax) {
      true_values({FunctionKind::log}, sums.data(), sums.data(), sums.size());
    } else {
      for (double& sum : sums) sum = sum == 0 ? 0 : 1 / sum;
    }
    visit_outputs(visit);
  }

  void read_differences(Walk& walk, Values& differences, Values& maxima) const {
    walk.read(src_, differences);
    maxima_.read(walk, maxima);
    for_each_lane(walk.size(),
                  [x = differences.data(), maximum = maxima.data()](std::size_t i) { x[i] -= maximum[i]; });
  }

  void find(std::size_t /*output*/, Walk& walk, Leeway leeway, Expected& expected) const override {
    Ranges ranges(walk.size(), {Type::f32});
    Values maxima;
    Values divisors;
    read_differences(walk, ranges.low, maxima);
    divisors_.read(walk, divisors);
    const double* maximum = maxima.data();
    const double* divisor = divisors.data();
    const double room = leeway == Leeway::none ? 0 : 1;
    // A row with +infinity isn't judged.
    const double open_maximum = choose(leeway == Leeway::none, not_a_number, infinity);
    const Ranges::Ends ends = ranges.overwrite();
    if (kind_ == SoftmaxKind::logsoftmax) {
      static const Spacing f32_spacing(Type::f32);
      for_each_lane(walk.size(), [=, spacing = f32_spacing](std::size_t i) {
        const double y = ends.low[i] - divisor[i];
        const Range near = around(y, room * (0x1p-17 + 2 * spacing.at(y)));
        ends.set(i, choose(maximum[i] == open_maximum, anything, near));
      });
    } else {
      // Other libraries' exponentials stop short of f32's least values.
      const double least_error = leeway == Leeway::loose ? 0x1p-100 : least_f32;
      for_each_lane(walk.size(), [=](std::size_t i) {
        const double y = elementary::exp(ends.low[i]) * divisor[i];
        const double error = choose(y == 0, 0, y * (0x1p-17 - 0x1p-23 * ends.low[i]) + least_error);
        const Range near{greater(0.0, y - room * error), y + room * error};
        ends.set(i, choose(maximum[i] == open_maximum, anything, near));
      });
    }
    ranges.are_points = leeway == Leeway::none;
    finish_results(chain_, ranges, walk, leeway, expected);
  }

  SoftmaxKind kind_;
  Operand src_;
  Chain chain_;
  Operand dst_;
  Layout rows_;
  Totals maxima_{rows_, Total::maximum};
  Totals divisors_{rows_, Total::sum};  // The sums of exponentials, and in the end their reciprocals or logarithms.
};

// dx = y (dy - sum of y dy), and for the logarithm dx = dy - e^y (sum of dy).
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

  Facts facts(std::size_t /*output*/, const Index& index) const override {
    return {{"sum", sums_.at(index)}, {"sum_of_magnitudes", sizes_.at(index)}};
  }

  std::size_t working_bytes(int threads) const override { return 2 * Totals::bytes_for(dst_.layout, rows_, threads); }

 private:
  void summarize_and_visit(const Visit& visit) override {
    const int threads = Totals::threads_for(dst_.layout, rows_, walker().threads());
    sums_.clear(threads);
    sizes_.clear(threads);
    walker().for_each_strip(dst_.layout, threads, [&](Walk& walk) {
      Values terms;
      Values sizes;
      walk.read(diff_dst_, terms);
      if (is_log_) {
        std::fill_n(sizes.data(), walk.size(), 1);
      } else {
        walk.read(dst_, sizes);
      }
      for_each_lane(walk.size(), [term = terms.data(), size = sizes.data()](std::size_t i) {
        const double product = term[i] * size[i];
        term[i] = product;
        size[i] = std::fabs(product);
      });
      sums_.take(walk, terms);
      sizes_.take(walk, sizes);
    });
    sums_.finish();
    sizes_.finish();
    visit_outputs(visit);
  }

  void find(std::size_t /*output*/, Walk& walk, Leeway leeway, Expected& expected) const override {
    Ranges ranges(walk.size(), {Type::f32});
    Values factors;
    Values sums;
    Values sizes;
    walk.read(diff_dst_, ranges.low);
    walk.read(dst_, factors);
    if (is_log_) true_values({FunctionKind::exp}, factors.data(), factors.data(), walk.size());
    sums_.read(walk, sums);
    sizes_.read(walk, sizes);
    const SumBound bound = SumBound::of(Type::f32, terms_, walk.subnormals(), has_exact_sums());
    const bool is_judged = leeway != Leeway::none;
    const double flushed_factor = is_log_ ? least_normal_f32 : 0;
    const double lost = walk.subnormals() == Subnormals::flushed ? least_normal_f32 : least_f32;
    for_each_lane(walk.size(), [=, is_log = is_log_, ends = ranges.overwrite(), y = factors.data(), sum = sums.data(),
                                size = sizes.data()](std::size_t i) {
      const double first = ends.low[i] * choose(is_log, 1, y[i]);
      const double second = sum[i] * y[i];
      const double parts = std::fabs(first) + std::fabs(second);
      const double error = std::fabs(y[i]) * (bound.margin(size[i]) + lost) + 0x1p-21 * parts +
                           flushed_factor * std::fabs(sum[i]) + 2 * lost;
      const double largest = greater(parts, std::fabs(ends.low[i]) + std::fabs(sum[i]));
      const bool may_overflow = (size[i] > bound.overflow) | (largest > bound.overflow) | (y[i] > greatest_f32);
      const double margin = choose(may_overflow, infinity, error);
      ends.set(i, around(first - second, choose(is_judged, margin, 0)));
    });
    ranges.are_points = !is_judged;
    round_ranges(ranges, leeway, expected, Subnormals::flushed);
  }

  bool is_log_;
  std::int64_t terms_;
  Operand dst_;
  Operand diff_dst_;
  Operand diff_src_;
  Layout rows_;
  Totals sums_{rows_, Total::sum};
  Totals sizes_{rows_, Total::sum};
};

}  // namespace

std::unique_ptr<Oracle> softmax_oracle(SoftmaxKind kind, std::size_t axis, Operand src, Chain chain, Operand dst) {
  return std::make_unique<SoftmaxOracle>(kind, axis, std::move(src), std::move(chain), std::move(dst));
}

std::unique_ptr<Oracle> softmax_gradient_oracle(SoftmaxKind kind, std::size_t axis, Operand dst, Operand diff_dst,
                                                Operand diff_src) {
  return std::make_unique<SoftmaxGradientOracle>(kind, axis, std::move(dst), std::move(diff_dst), std::move(diff_src));
}

}  // namespace benchjit::reference
