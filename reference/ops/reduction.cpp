#include "reference/ops/reduction.hpp"

#include "reference/core/function_bounds.hpp"
#include "reference/core/totals.hpp"
#include "reference/core/vectorised.hpp"

namespace benchjit::reference {
namespace {

Total total_for(ReductionKind kind) {
  switch (kind) {
    case ReductionKind::max: return Total::maximum;
    case ReductionKind::min: return Total::minimum;
    case ReductionKind::mul: return Total::product;
    default: return Total::sum;
  }
}

class ReductionOracle final : public Oracle {
  using enum ReductionKind;

 public:
  explicit ReductionOracle(ReductionProblem problem)
      : problem_(std::move(problem)),
        source_(std::exchange(problem_.chain.src, {})),
        arithmetic_(arithmetic_for(problem_.src.type)),
        totals_(problem_.dst.layout, total_for(problem_.kind)),
        sizes_(problem_.dst.layout, total_for(problem_.kind)),
        small_factors_(problem_.dst.layout, Total::product) {
    add_output(problem_.dst);
    if (problem_.kind != max && problem_.kind != min) tables_.push_back(&sizes_);
    if (problem_.kind == mul) tables_.push_back(&small_factors_);
  }

  Facts facts(std::size_t /*output*/, const Index& index) const override {
    Facts facts{{"terms", terms()}};
    if (total_for(problem_.kind) != Total::sum) return facts;
    facts.insert(facts.end(), {{"sum", totals_.at(index)}, {"sum_of_magnitudes", sizes_.at(index)}});
    return facts;
  }

  std::size_t working_bytes(int threads) const override {
    return tables_.size() * Totals::bytes_for(problem_.src.layout, problem_.dst.layout, threads);
  }

 private:
  bool is_norm() const { return problem_.kind >= norm_lp_max; }

  // Powers are a function's results, which may be flushed, and which are f32 under any arithmetic.
  bool has_powers() const { return is_norm() && problem_.p != 1 && problem_.p != 2; }

  // Scales and zero points make other terms than those that the promise is about.
  bool has_exact_total() const { return has_exact_sums() && source_.empty() && !has_powers(); }

  std::int64_t terms() const {
    return problem_.src.layout.elements() / std::max<std::int64_t>(problem_.dst.layout.elements(), 1);
  }

  void summarize_and_visit(const Visit& visit) override {
    const int threads = Totals::threads_for(problem_.src.layout, problem_.dst.layout, walker().threads());
    for (Totals* table : tables_) table->clear(threads);
    walker().for_each_strip(problem_.src.layout, threads, [&](Walk& walk) { take_terms(walk); });
    for (Totals* table : tables_) table->finish();
    visit_outputs(visit);
  }

  void read_terms(Walk& walk, Values& terms) const {
    const std::size_t size = walk.size();
    double* const x = terms.data();
    walk.read(problem_.src, terms, arithmetic_.type);
    Values operand;
    if (source_.zero_points) {
      walk.read(*source_.zero_points, operand, arithmetic_.type);
      for_each_lane(size, [x, round = arithmetic_, z = operand.data()](std::size_t i) { x[i] = round(x[i] - z[i]); });
    }
    if (source_.scales) {
      walk.read(*source_.scales, operand, arithmetic_.type);
      for_each_lane(size, [x, round = arithmetic_, s = operand.data()](std::size_t i) { x[i] = round(x[i] * s[i]); });
    }
    if (!is_norm()) return;
    const Arithmetic of_bases = has_powers() ? Arithmetic{Type::f32} : arithmetic_;
    for_each_lane(size, [x, of_bases](std::size_t i) { x[i] = std::fabs(of_bases(x[i])); });
    true_values({FunctionKind::pow, 1, problem_.p}, x, x, size);
  }

  void take_terms(Walk& walk) {
    Values terms;
    read_terms(walk, terms);
    Values sizes;
    const auto take_sizes = [&](Totals& table, auto measure) {
      for_each_lane(walk.size(), [measure, x = terms.data(), to = sizes.data()](std::size_t i) {
        to[i] = measure(std::fabs(x[i]));
      });
      table.take(walk, sizes);
    };
    if (problem_.kind == mul) {
      // The largest and the smallest product that any order of the factors can pass through.
      take_sizes(sizes_, [](double size) { return choose((size < 1) | (size == infinity), 1, size); });
      take_sizes(small_factors_, [](double size) { return choose((size < 1) & (size != 0), size, 1); });
    } else if (tables_.size() > 1) {
      take_sizes(sizes_, [](double size) { return size < infinity ? size : 0; });
    }
    totals_.take(walk, terms);
  }

  void find(std::size_t /*output*/, Walk& walk, Leeway leeway, Expected& expected) const override {
    Ranges ranges(walk.size(), arithmetic_);
    totals_.read(walk, ranges.low);
    ranges.zero_signs = ZeroSigns::equal;
    if (problem_.kind == mul) {
      bound_products(ranges, walk, leeway);
    } else if (total_for(problem_.kind) == Total::sum) {
      bound_totals(ranges, walk, leeway);
    }
    if (tables_.size() > 1) return finish_results(problem_.chain, ranges, walk, leeway, expected);
    // An extreme is one of the elements, exactly.
    follow_chain(problem_.chain, ranges, walk, leeway, expected);
  }

  // Each multiplication may be off by half an ulp.
  void bound_products(Ranges& ranges, Walk& walk, Leeway leeway) const {
    if (leeway == Leeway::none) return;
    Values large;
    Values small;
    sizes_.read(walk, large);
    small_factors_.read(walk, small);
    const bool wide = arithmetic_.type == Type::f64 && leeway != Leeway::loose;
    const double share = std::expm1(static_cast<double>(terms()) * (wide ? 0x1p-52 : 0x1p-24));
    const double most = (wide ? std::numeric_limits<double>::max() : greatest_f32) / 2;
    const double least = 2 * (wide ? std::numeric_limits<double>::min() : least_normal_f32);
    const Ranges::Ends ends = ranges.overwrite();
    for (std::size_t i = 0; i < ranges.size; ++i) {
      const double product = ends.low[i];
      const bool has_nan = std::isnan(large[i]);
      const bool order_matters = !has_nan && (large[i] > most || small[i] < least);
      const double margin = std::isfinite(product) && !has_exact_total() ? share * std::fabs(product) : 0;
      ends.set(i, order_matters ? anything : around(product, margin));
    }
  }

  void bound_totals(Ranges& ranges, Walk& walk, Leeway leeway) const {
    Values sizes;
    sizes_.read(walk, sizes);
    const bool wide = arithmetic_.type == Type::f64 && !has_powers() && leeway != Leeway::loose;
    SumBound bound = SumBound::of(wide ? Type::f64 : Type::f32, terms(),
                                  has_powers() ? Subnormals::flushed : walk.subnormals(), has_exact_total());
    if (has_powers()) bound.share += problem_.p * 0x1p-22;
    bound_sums(ranges, sizes, bound, leeway);
    if (problem_.kind == sum) return;

    const bool has_root = (problem_.kind == norm_lp_max || problem_.kind == norm_lp_sum) && problem_.p != 1;
    const double unit = leeway == Leeway::none ? 0 : (arithmetic_.type == Type::f32 || has_root ? 0x1p-22 : 0x1p-51);
    const auto blurred = [&](double total, double direction) {
      const double value = finished(total, has_root);
      // 1 / p is rounded too, which counts for more the further the result is from 1.
      const double units = has_root && has_powers() ? 4 + std::fabs(std::log(value)) : (has_root ? 2 : 1);
      return std::isfinite(value) && value != 0 ? value + direction * units * unit * std::fabs(value) : value;
    };
    for (std::size_t i = 0; i < ranges.size; ++i) {
      if (!ranges.are_points && is_anything({ranges.low[i], ranges.high[i]})) continue;
      ranges.low[i] = blurred(ranges.low[i], -1);
      if (ranges.are_points) continue;
      ranges.high[i] = blurred(ranges.high[i], 1);
      // With a negative eps, the low end alone may have no root.
      if (std::isnan(ranges.low[i]) && !std::isnan(ranges.high[i])) ranges.update().set(i, anything);
    }
  }

  // What a mean or a norm makes of its sum.
  double finished(double total, bool has_root) const {
    if (problem_.kind == mean) return total / static_cast<double>(terms());
    const bool adds_eps = problem_.kind == norm_lp_sum || problem_.kind == norm_lp_power_p_sum;
    const double size = std::max(total, 0.0);
    const double guarded = adds_eps ? size + problem_.eps : std::max(size, problem_.eps);
    if (!has_root) return guarded;
    if (guarded < 0) return not_a_number;
    return problem_.p == 2 ? std::sqrt(guarded) : std::pow(guarded, 1 / problem_.p);
  }

  ReductionProblem problem_;
  Quantization source_;
  Arithmetic arithmetic_;
  Totals totals_;
  Totals sizes_;  // Of the finite terms of a sum, and of a product's factors above 1.
  Totals small_factors_;
  std::vector<Totals*> tables_{&totals_};  // Those in use.
};

}  // namespace

std::unique_ptr<Oracle> reduction_oracle(ReductionProblem problem) {
  return std::make_unique<ReductionOracle>(std::move(problem));
}

}  // namespace benchjit::reference
