#include "reference/ops/lnorm.hpp"

#include "reference/core/totals.hpp"
#include "reference/core/vectorised.hpp"

namespace benchjit::reference {
namespace {

// Of 1 + |n|, for a normalized value n, and of the sizes of the terms that it goes into.
constexpr double lnorm_share = 0x1p-16;

const Values& filled_with(bool ones) {
  static const auto both = [] {
    std::array<Values, 2> all;
    all[0].fill(0);
    all[1].fill(1);
    return all;
  }();
  return both[ones ? 1 : 0];
}

// From here on, a value with that share of error may be infinite.
constexpr double near_overflow = greatest_f32 * (1 - lnorm_share);

// Added to a size, it makes that share cover what the value may lose to underflow.
constexpr double underflow_size = least_f32 / lnorm_share;

// An n that overflows f32, or whose difference does, is infinite, which leaves all that it goes into unjudged.
inline double normalized(double x, double mean, double factor) {
  const double difference = x - mean;
  const double n = difference * factor;
  return choose((std::fabs(difference) > greatest_f32) | (std::fabs(n) > near_overflow), infinity, n);
}

// Has each row's mean, and its factor 1 / sqrt(variance + eps). An infinite factor marks a row that isn't judged.
class RowStatisticsOracle : public Oracle {
 public:
  Facts facts(std::size_t output, const Index& index) const override {
    if (outputs()[output].tensor->layout.dims() != operands_.src.layout.dims() || operands_.variance) return {};
    const auto row = static_cast<std::size_t>(rows_.broadcast_offset_of(index));
    return {{"mean", means_[row]}, {"variance", variances_[row]}};
  }

  std::size_t working_bytes(int threads) const override {
    return 7 * Totals::bytes_for(operands_.src.layout, rows_, threads);
  }

 protected:
  explicit RowStatisticsOracle(LnormOperands operands)
      : operands_(std::move(operands)),
        length_(operands_.src.layout.dims().back()),
        rows_(operands_.src.layout.rows_along(operands_.src.layout.dims().size() - 1)) {}

  // The first element of each of the operand's rows, or 0 for all.
  void read_table(const Operand* operand, std::vector<double>& table) {
    table.assign(static_cast<std::size_t>(rows_.size()), 0);
    if (operand == nullptr || operand->layout.size() == 0) return;
    walker().for_each_strip(rows_, [&](Walk& walk) {
      Values values;
      walk.read(*operand, values);
      std::copy_n(values.data(), walk.size(), &table[walk.strips().start()]);
    });
  }

  void read_statistics() {
    read_table(operands_.mean ? &*operands_.mean : nullptr, means_);
    read_table(&*operands_.variance, variances_);
    find_factors();
  }

  void find_factors() {
    factors_.resize(variances_.size());
    // Below this, the squares of a row's differences underflow.
    constexpr double least_variance = 0x1p-100;
    std::ranges::transform(variances_, factors_.begin(), [eps = operands_.eps](double variance) {
      return std::fabs(variance + eps) < least_variance ? infinity : 1 / std::sqrt(variance + eps);
    });
  }

  // Each element's x, and its row's mean and factor.
  struct Elements {
    Elements(const RowStatisticsOracle& oracle, Walk& walk) {
      walk.read(oracle.operands_.src, x);
      if (!oracle.operands_.is_rms) walk.read(oracle.rows_, oracle.means_.data(), means);
      walk.read(oracle.rows_, oracle.factors_.data(), factors);
      mean = oracle.operands_.is_rms ? filled_with(false).data() : means.data();
    }

    Values x;
    Values means;
    Values factors;
    const double* mean;
  };

  const double* read_scales(Walk& walk, Values& room) const {
    if (!operands_.scale) return filled_with(true).data();
    walk.read(*operands_.scale, room);
    return room.data();
  }

  LnormOperands operands_;
  std::int64_t length_;
  Layout rows_;
  std::vector<double> means_;
  std::vector<double> variances_;
  std::vector<double> factors_;
};

class LnormOracle final : public RowStatisticsOracle {
 public:
  LnormOracle(LnormOperands operands, std::optional<Operand> shift, Chain chain, Operand dst)
      : RowStatisticsOracle(std::move(operands)),
        shift_(std::move(shift)),
        chain_(std::move(chain)),
        dst_(std::move(dst)) {
    add_output(dst_);
    if (operands_.has_given_statistics) return;
    if (operands_.mean) add_output(*operands_.mean);
    if (operands_.variance) add_output(*operands_.variance);
  }

 private:
  void summarize_and_visit(const Visit& visit) override {
    if (operands_.has_given_statistics) {
      read_statistics();
    } else {
      add_up_rows();
      find_statistics();
    }
    visit_outputs(visit);
  }

  // Differences from a row's first element don't cancel in the variance, however large the mean.
  void add_up_rows() {
    read_table(operands_.is_rms ? nullptr : &operands_.src, means_);
    for (double& first : means_) first = std::isfinite(first) ? first : 0;
    const int threads = Totals::threads_for(operands_.src.layout, rows_, walker().threads());
    for (Totals* table : {&sums_, &squares_, &sizes_}) table->clear(threads);
    walker().for_each_strip(operands_.src.layout, threads, [&](Walk& walk) {
      Values differences;
      Values squares;
      Values sizes;
      walk.read(operands_.src, sizes);
      walk.read(rows_, means_.data(), differences);
      for_each_lane(walk.size(), [d = differences.data(), square = squares.data(), x = sizes.data()](std::size_t i) {
        const double difference = x[i] - d[i];
        d[i] = difference;
        square[i] = difference * difference;
        x[i] = std::fabs(x[i]);
      });
      squares_.take(walk, squares);
      if (!operands_.is_rms) sums_.take(walk, differences);
      if (operands_.mean) sizes_.take(walk, sizes);
    });
    for (Totals* table : {&sums_, &squares_, &sizes_}) table->finish();
  }

  void find_statistics() {
    const auto length = static_cast<double>(length_);
    variances_.resize(means_.size());
    for (std::size_t row = 0; row < means_.size(); ++row) {
      const double offset = sums_.values()[row] / length;
      means_[row] += offset;
      variances_[row] = std::max(squares_.values()[row] / length - offset * offset, 0.0);
    }
    find_factors();
    for (std::size_t row = 0; row < means_.size(); ++row) {
      const double squares = squares_.values()[row];
      const double own_squares = length * (variances_[row] + means_[row] * means_[row]);
      if (squares == infinity || own_squares > greatest_f32 / 2 || length_ == 0) {
        factors_[row] = sizes_.values()[row] = infinity;
      } else if (squares == 0 && factors_[row] != infinity) {
        // A constant row, which gives exactly the shift.
        factors_[row] = 0;
      }
    }
  }

  void find(std::size_t output, Walk& walk, Leeway leeway, Expected& expected) const override {
    Ranges ranges(walk.size(), {Type::f32});
    const bool is_judged = leeway != Leeway::none;
    if (output == 0) {
      find_results(walk, is_judged, ranges);
    } else {
      find_saved(operands_.mean && output == 1, walk, is_judged, ranges);
    }
    ranges.are_points = !is_judged;
    if (output == 0) return finish_results(chain_, ranges, walk, leeway, expected);
    round_ranges(ranges, leeway, expected);
  }

  void find_results(Walk& walk, bool is_judged, Ranges& ranges) const {
    const Elements elements(*this, walk);
    Values scales;
    Values shifts;
    if (shift_) walk.read(*shift_, shifts);
    const double share = is_judged ? lnorm_share : 0;
    const double open_margin = choose(is_judged, infinity, 0);
    for_each_lane(walk.size(), [=, ends = ranges.overwrite(), x = elements.x.data(), mean = elements.mean,
                                factor = elements.factors.data(), scale = read_scales(walk, scales),
                                shift = (shift_ ? shifts : filled_with(false)).data()](std::size_t i) {
      const double n = normalized(x[i], mean[i], factor[i]);
      const double error = choose((factor[i] == 0) | (share == 0), 0, std::fabs(scale[i]) * share * (1 + std::fabs(n)));
      const double product = n * scale[i];
      // The shift can't bring back a product that has overflowed, unless the two are fused.
      const bool may_overflow =
          (std::fabs(n) == infinity) | ((std::fabs(product) > near_overflow) & (product * shift[i] < 0));
      ends.set(i, around(product + shift[i], choose((factor[i] == infinity) | may_overflow, open_margin, error)));
    });
  }

  void find_saved(bool is_mean, Walk& walk, bool is_judged, Ranges& ranges) const {
    Values sizes;
    walk.read(rows_, (is_mean ? means_ : variances_).data(), ranges.low);
    sizes_.read(walk, sizes);
    const Ranges::Ends ends = ranges.overwrite();
    for (std::size_t i = 0; i < walk.size(); ++i) {
      const double value = ends.low[i];
      // What can't be seen beside eps doesn't count.
      const double error = is_mean ? lnorm_share * sizes[i] / static_cast<double>(length_)
                                   : lnorm_share * value + 0x1p-24 * operands_.eps;
      const double margin = sizes[i] == infinity ? infinity : error + least_normal_f32;
      ends.set(i, around(value, is_judged ? margin : 0));
    }
  }

  std::optional<Operand> shift_;
  Chain chain_;
  Operand dst_;
  Totals sums_{rows_, Total::sum};
  Totals squares_{rows_, Total::sum};
  Totals sizes_{rows_, Total::sum};  // Infinite for a row that isn't judged.
};

// Sums, with those of their terms' sizes.
struct SizedSums {
  explicit SizedSums(const Layout& layout) : sums(layout, Total::sum), sizes(layout, Total::sum) {}

  // Of the products of `a` and `b`.
  void take(Walk& walk, const Values& a, const Values& b) {
    Values terms;
    Values term_sizes;
    for_each_lane(walk.size(),
                  [x = a.data(), y = b.data(), term = terms.data(), size = term_sizes.data()](std::size_t i) {
                    term[i] = x[i] * y[i];
                    size[i] = (std::fabs(x[i]) + underflow_size) * (std::fabs(y[i]) + underflow_size) + underflow_size;
                  });
    sums.take(walk, terms);
    sizes.take(walk, term_sizes);
  }

  Totals sums;
  Totals sizes;
};

// With g = dy * scale, dx = factor * (g - mean of g - n * mean of g n). Given statistics leave the first term alone.
class LnormGradientOracle final : public RowStatisticsOracle {
 public:
  LnormGradientOracle(LnormOperands operands, LnormGradients gradients)
      : RowStatisticsOracle(std::move(operands)),
        gradients_(std::move(gradients)),
        columns_(columns_of(operands_.src.layout)) {
    add_output(gradients_.diff_src);
    if (gradients_.diff_scale) add_output(*gradients_.diff_scale);
    if (gradients_.diff_shift) add_output(*gradients_.diff_shift);
  }

  std::size_t working_bytes(int threads) const override {
    return RowStatisticsOracle::working_bytes(threads) +
           4 * Totals::bytes_for(columns_, columns_, 1) * static_cast<std::size_t>(threads);
  }

 private:
  static Layout columns_of(const Layout& src) {
    Index dims(src.dims().size(), 1);
    dims.back() = src.dims().back();
    return src.plain(std::move(dims));
  }

  void summarize_and_visit(const Visit& visit) override {
    read_statistics();
    const int threads = Totals::threads_for(operands_.src.layout, rows_, walker().threads());
    const std::array tables{&row_sums_, &weighted_row_sums_, &scale_sums_, &shift_sums_};
    for (SizedSums* table : tables) {
      table->sums.clear(threads);
      table->sizes.clear(threads);
    }
    if (!operands_.has_given_statistics || outputs().size() > 1) {
      walker().for_each_strip(operands_.src.layout, threads, [&](Walk& walk) { take_terms(walk); });
    }
    for (SizedSums* table : tables) {
      table->sums.finish();
      table->sizes.finish();
    }
    visit_outputs(visit);
  }

  void scale_gradients(Walk& walk, Values& gradients) const {
    if (!operands_.scale) return;
    Values scales;
    walk.read(*operands_.scale, scales);
    for_each_lane(walk.size(), [g = gradients.data(), scale = scales.data()](std::size_t i) { g[i] *= scale[i]; });
  }

  void take_terms(Walk& walk) {
    Elements elements(*this, walk);
    Values& gradients = elements.factors;
    for_each_lane(walk.size(), [x = elements.x.data(), mean = elements.mean, factor = elements.factors.data()](
                                   std::size_t i) { x[i] = normalized(x[i], mean[i], factor[i]); });
    walk.read(gradients_.diff_dst, gradients);
    if (gradients_.diff_scale) scale_sums_.take(walk, gradients, elements.x);
    if (gradients_.diff_shift) shift_sums_.take(walk, gradients, filled_with(true));
    if (operands_.has_given_statistics) return;
    scale_gradients(walk, gradients);
    weighted_row_sums_.take(walk, gradients, elements.x);
    if (!operands_.is_rms) row_sums_.take(walk, gradients, filled_with(true));
  }

  void find(std::size_t output, Walk& walk, Leeway leeway, Expected& expected) const override {
    Ranges ranges(walk.size(), {Type::f32});
    if (output == 0) {
      find_diff_src(walk, leeway != Leeway::none, ranges);
    } else {
      const bool is_of_scale = gradients_.diff_scale && output == 1;
      const SizedSums& table = is_of_scale ? scale_sums_ : shift_sums_;
      Values sizes;
      table.sums.read(walk, ranges.low);
      table.sizes.read(walk, sizes);
      SumBound bound = SumBound::of(Type::f32, rows_.elements(), Subnormals::flushed, has_exact_sums() && !is_of_scale);
      // Each n has been rounded a few times too.
      if (is_of_scale) bound.share += 0x1p-20;
      bound_sums(ranges, sizes, bound, leeway);
    }
    round_ranges(ranges, leeway, expected);
  }

  // `sum` is dx over the row's factor, and `sizes` that of its terms' sizes.
  static Range diff_src_range(double sum, double sizes, double factor, bool is_judged) {
    const double error = factor * (lnorm_share * sizes + least_normal_f32) + least_normal_f32;
    const double margin = choose((factor == infinity) | (sizes > greatest_f32 / 2), infinity, error);
    return around(factor * sum, choose(is_judged, margin, 0));
  }

  void find_diff_src(Walk& walk, bool is_judged, Ranges& ranges) const {
    walk.read(gradients_.diff_dst, ranges.low);
    scale_gradients(walk, ranges.low);
    const Ranges::Ends ends = ranges.overwrite();
    ranges.are_points = !is_judged;
    if (operands_.has_given_statistics) {
      walk.read(rows_, factors_.data(), ranges.high);
      for_each_lane(walk.size(), [=](std::size_t i) {
        ends.set(i, diff_src_range(ends.low[i], std::fabs(ends.low[i]), ends.high[i], is_judged));
      });
      return;
    }
    const Elements elements(*this, walk);
    std::array<Values, 4> tables;
    row_sums_.sums.read(walk, tables[0]);
    row_sums_.sizes.read(walk, tables[1]);
    weighted_row_sums_.sums.read(walk, tables[2]);
    weighted_row_sums_.sizes.read(walk, tables[3]);
    for_each_lane(
        walk.size(), [=, x = elements.x.data(), mean = elements.mean, factor = elements.factors.data(),
                      sum = tables[0].data(), size = tables[1].data(), weighted_sum = tables[2].data(),
                      weighted_size = tables[3].data(), share = 1 / static_cast<double>(length_)](std::size_t i) {
          const double g = ends.low[i];
          const double n = normalized(x[i], mean[i], factor[i]);
          const double sizes = std::fabs(g) + share * (size[i] + (std::fabs(n) + underflow_size) * weighted_size[i]);
          const bool may_overflow = size[i] + weighted_size[i] > greatest_f32 / 2;
          ends.set(i, diff_src_range(g - share * (sum[i] + n * weighted_sum[i]), choose(may_overflow, infinity, sizes),
                                     factor[i], is_judged));
        });
  }

  LnormGradients gradients_;
  Layout columns_;
  SizedSums row_sums_{rows_};
  SizedSums weighted_row_sums_{rows_};
  SizedSums scale_sums_{columns_};
  SizedSums shift_sums_{columns_};
};

}  // namespace

std::unique_ptr<Oracle> lnorm_oracle(LnormOperands operands, std::optional<Operand> shift, Chain chain, Operand dst) {
  return std::make_unique<LnormOracle>(std::move(operands), std::move(shift), std::move(chain), std::move(dst));
}

std::unique_ptr<Oracle> lnorm_gradient_oracle(LnormOperands operands, LnormGradients gradients) {
  return std::make_unique<LnormGradientOracle>(std::move(operands), std::move(gradients));
}

}  // namespace benchjit::reference
