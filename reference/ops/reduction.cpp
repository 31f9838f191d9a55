#include "reference/ops/reduction.hpp"

#include "reference/core/screen.hpp"
#include "reference/core/sums.hpp"

namespace benchjit::reference {
namespace {

class ReductionOracle final : public Oracle {
  using enum ReductionKind;

 public:
  explicit ReductionOracle(ReductionProblem problem)
      : problem_(std::move(problem)),
        source_(std::exchange(problem_.chain.src, {})),
        stages_(problem_.chain, arithmetic_for(problem_.src.type), problem_.dst.type),
        terms_(problem_.src.layout.elements() / std::max<std::int64_t>(problem_.dst.layout.elements(), 1)) {
    add_output(problem_.dst);
  }

  Facts facts(std::size_t /*output*/, const Element& at) const override {
    if (is_extreme() || problem_.kind == mul) return {{"terms", terms_}};
    return {{"terms", terms_}, {"sum", sums_.at(at).sum}, {"sum_of_magnitudes", sums_.at(at).sizes}};
  }

  std::size_t working_bytes(int threads) const override {
    return (problem_.kind == mul ? 3 : 2) * Totals::bytes_for(problem_.src.layout, problem_.dst.layout, threads);
  }

 private:
  bool is_extreme() const { return problem_.kind == max || problem_.kind == min; }
  bool is_norm() const { return problem_.kind >= norm_lp_max; }
  bool has_root() const { return (problem_.kind == norm_lp_max || problem_.kind == norm_lp_sum) && problem_.p != 1; }

  // Powers are a function's results, which may be flushed, and which are f32 under any arithmetic.
  bool has_powers() const { return is_norm() && problem_.p != 1 && problem_.p != 2; }

  // Data that promises exact sums does so only for the stored values, and not once they are scaled or shifted.
  bool has_exact_total() const { return has_exact_sums() && source_.empty() && !has_powers(); }

  bool is_wide(Rule rule) const {
    return stages_.arithmetic().type == Type::f64 && !has_powers() && rule != Rule::loose;
  }

  Allowed define(std::size_t /*output*/, const Element& at, Rule rule) const override {
    if (is_extreme()) return stages_.follow(exactly(extremes_.at(at), ZeroSigns::equal), at, rule);
    if (problem_.kind == mul) return stages_.finish(product_at(at.offset_in(problem_.dst.layout), rule), at, rule);
    const Bounded total = sum_bound(rule, at.subnormals())(sums_.at(at));
    return stages_.finish(problem_.kind == sum ? total : mean_or_norm_of(total), at, rule);
  }

  // Each multiplication may be off by half an ulp.
  Bounded product_at(std::size_t offset, Rule rule) const {
    const double product = products_.values()[offset];
    const double most = (is_wide(rule) ? std::numeric_limits<double>::max() : greatest_f32) / 2;
    const double least = 2 * (is_wide(rule) ? std::numeric_limits<double>::min() : least_normal_f32);
    const double large = large_factors_.values()[offset];
    if (std::isnan(large)) return exactly(product, ZeroSigns::equal);
    if (large > most || small_factors_.values()[offset] < least) return unjudged(product);
    if (!std::isfinite(product) || has_exact_total()) return exactly(product, ZeroSigns::equal);
    return around({product, (is_wide(rule) ? wide_product_share_ : product_share_) * std::fabs(product)});
  }

  SumBound sum_bound(Rule rule, Subnormals subnormals) const {
    SumBound bound(is_wide(rule) ? Type::f64 : Type::f32, terms_, has_powers() ? Subnormals::flushed : subnormals,
                   has_exact_total());
    if (has_powers()) bound.share += problem_.p * 0x1p-22;
    return bound;
  }

  Bounded mean_or_norm_of(Bounded total) const {
    const double value = finished(total.value).value;
    if (total.range == anything) return unjudged(value);
    const Range range{finished(total.range.low).range().low, finished(total.range.high).range().high};
    // With a negative eps, the low end alone may have no root.
    if (std::isnan(range.low) && !std::isnan(range.high)) return unjudged(value);
    return {value, range};
  }

  // What a mean or a norm makes of its sum, with the error of those last steps.
  Estimate finished(double total) const {
    const double value = problem_.kind == mean ? total / static_cast<double>(terms_) : norm_of(total);
    if (!std::isfinite(value) || value == 0) return {value, 0};
    if (!has_root()) return {value, (stages_.arithmetic().type == Type::f32 ? 0x1p-22 : 0x1p-51) * std::fabs(value)};
    // 1 / p is rounded too, which counts for more the further the result is from 1.
    return {value, (has_powers() ? 4 + std::fabs(std::log(value)) : 2) * 0x1p-22 * value};
  }

  double norm_of(double total) const {
    const bool adds_eps = problem_.kind == norm_lp_sum || problem_.kind == norm_lp_power_p_sum;
    const double size = std::max(total, 0.0);
    const double guarded = adds_eps ? size + problem_.eps : std::max(size, problem_.eps);
    if (!has_root()) return guarded;
    if (guarded < 0) return not_a_number;
    return problem_.p == 2 ? std::sqrt(guarded) : std::pow(guarded, 1 / problem_.p);
  }

  std::vector<Totals*> tables() {
    if (is_extreme()) return {&extremes_};
    if (problem_.kind == mul) return {&products_, &large_factors_, &small_factors_};
    return {&sums_.sums, &sums_.sizes};
  }

  void summarize_and_visit(const Visit& visit) override {
    Totals::add_up(walker(), problem_.src.layout, tables(), [&](Walk& walk) {
      with_real(stages_.arithmetic(), [&]<class Real>(Real) {
        Room<Real> room;
        take_terms(walk, read_source(walk, room));
      });
    });
    visit_outputs(visit);
  }

  template <class Real>
  const Real* read_source(Walk& walk, Room<Real>& room) const {
    const Real* x = walk.read(problem_.src, room);
    if (source_.empty()) return x;
    std::array<Room<Real>, 2> rooms;
    for_each_lane(walk.size(), [x, to = room.data(), zero_point = walk.read_or(source_.zero_points, 0, rooms[0]),
                                scale = walk.read_or(source_.scales, 1, rooms[1])](std::size_t i) {
      to[i] = (x[i] - zero_point[i]) * scale[i];
    });
    return room.data();
  }

  template <class Real>
  void take_terms(Walk& walk, const Real* x) {
    const auto term = [x](std::size_t i) -> double { return x[i]; };
    const auto size = [x](std::size_t i) -> double { return std::fabs(x[i]); };
    if (is_extreme()) return extremes_.take(walk, term);
    if (problem_.kind == ReductionKind::mul) {
      products_.take(walk, term);
      const auto large = [](double s) { return choose((s < 1) | (s == infinity), 1, s); };
      const auto small = [](double s) { return choose((s < 1) & (s != 0), s, 1); };
      large_factors_.take(walk, [=](std::size_t i) { return large(size(i)); });
      small_factors_.take(walk, [=](std::size_t i) { return small(size(i)); });
      return;
    }
    const auto add = [&](auto each) {
      sums_.take(walk, [each](std::size_t i) { return SizedSum{each(i), size_if_finite(each(i))}; });
    };
    if (!is_norm()) return add(term);
    if (problem_.p == 1) return add(size);
    if (problem_.p == 2) return add([=](std::size_t i) { return term(i) * term(i); });
    Room<double> powers;
    for_each_lane(walk.size(), [size, to = powers.data()](std::size_t i) { to[i] = in_f32(size(i)); });
    true_values({FunctionKind::pow, 1, problem_.p}, powers.data(), powers.data(), walk.size());
    add([power = powers.data()](std::size_t i) { return power[i]; });
  }

  void screen(std::size_t /*output*/, Walk& walk, Rule rule, Sure& sure) const override {
    with_real(stages_.arithmetic(), [&]<class Real>(Real) {
      const std::size_t first = walk.strips().start();
      const SumBound bound = sum_bound(rule, Subnormals::kept);
      std::array<Room<double>, 2> rooms;
      Room<Real> extremes;
      Screen<Real> screen(walk, rule, sure);
      if (is_extreme()) {
        std::copy_n(&extremes_.values()[first], walk.size(), extremes.data());
        screen.start_at(extremes.data(), ZeroSigns::equal);
      } else if (problem_.kind == ReductionKind::mul) {
        screen.start_between([&](std::size_t i) { return product_at(first + i, rule).range; });
      } else if (const auto total = sums_.read(walk, rooms); is_norm()) {
        screen.start_between([&](std::size_t i) { return mean_or_norm_of(bound(total(i))).range; });
      } else {
        // A sum is treated as a mean with a divisor of 1. The screen takes half of each error, which leaves room for
        // its own rounding.
        const bool is_mean = problem_.kind == ReductionKind::mean;
        const double count = is_mean ? static_cast<double>(terms_) : 1;
        screen.start_between([=, share = is_mean ? std::numeric_limits<Real>::epsilon() : 0.0](std::size_t i) {
          const double value = total(i).sum / count;
          return Estimate{value, bound.estimate(total(i)).error * (0.5 / count) + share * size_if_finite(value)}
              .range();
        });
      }
      screen.follow(stages_).finish();
    });
  }

  ReductionProblem problem_;
  Quantization source_;
  Stages stages_;
  std::int64_t terms_;
  double product_share_ = std::expm1(static_cast<double>(terms_) * 0x1p-24);
  double wide_product_share_ = std::expm1(static_cast<double>(terms_) * 0x1p-52);
  SizedSums sums_{problem_.dst.layout};
  Totals extremes_{problem_.dst.layout, problem_.kind == max ? Total::maximum : Total::minimum};
  Totals products_{problem_.dst.layout, Total::product};
  // The largest and the smallest product that any order of the factors can pass through.
  Totals large_factors_{problem_.dst.layout, Total::product};
  Totals small_factors_{problem_.dst.layout, Total::product};
};

}  // namespace

std::unique_ptr<Oracle> reduction_oracle(ReductionProblem problem) {
  return std::make_unique<ReductionOracle>(std::move(problem));
}

}  // namespace benchjit::reference
