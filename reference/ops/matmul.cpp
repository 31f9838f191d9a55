#include "reference/ops/matmul.hpp"

#include "reference/core/screen.hpp"
#include "reference/core/sums.hpp"
#include "reference/ops/matmul_tiles.hpp"

namespace benchjit::reference {
namespace {

// The totals over the terms of one result.
struct ProductTerms {
  double sum;
  double sizes;
  double changes;   // The most that rounding the factors may change the sum by.
  bool is_rounded;  // Whether rounding may change any factor.
  double scale;     // The scale of an integer sum. Any other sum has its scales in its terms, and 1 here.
  double bias;
};

// Gives the value of a product plus its bias, and the error allowed. An infinite error means that the result isn't
// judged.
struct ProductBound {
  bool sums_integers;
  SumBound sum;

  Estimate operator()(const ProductTerms& terms) const {
    const double product = terms.sum * terms.scale;
    const double sizes = choose(sums_integers, std::fabs(product), terms.sizes) + size_if_finite(terms.bias);
    const double error = sum.estimate({product, sizes}).error + std::fabs(terms.changes) * (1 + sum.share);
    const bool is_in_range = sizes + terms.changes <= sum.overflow;
    const bool wraps = sums_integers & (std::fabs(terms.sum + 0.5) > 0x1p31);
    // If a factor is rounded to zero and the other is infinite, the product becomes NaN.
    const bool may_be_nan = terms.is_rounded & (std::fabs(product) == infinity);
    return {product + terms.bias, choose(wraps | may_be_nan, infinity, choose(is_in_range, error, infinity))};
  }
};

class MatmulOracle final : public Oracle {
 public:
  explicit MatmulOracle(MatmulProblem problem) : problem_(std::move(problem)) {
    add_output(problem_.dst);
    if (problem_.bias) bias_.emplace(*problem_.bias, dims(), dims().size() - 1);
  }

  Facts facts(std::size_t /*output*/, const Element& at) const override {
    return {{"terms", depth()}, {"sum", sums_[at.offset_in(order_)]}};
  }

  std::size_t working_bytes(int /*threads*/) const override {
    return static_cast<std::size_t>(order_.size()) * (sizeof(double) + sizeof(float)) + src_.working_bytes();
  }

 private:
  const Index& dims() const { return problem_.dst.layout.dims(); }
  std::int64_t depth() const { return src_.dims().back(); }
  bool has_scales() const { return problem_.src.quantization.scales || problem_.weights.quantization.scales; }
  bool is_bare_integer_sum() const { return problem_.sums_integers() && !has_scales() && !problem_.bias; }

  bool stays_in_s32() const {
    return is_bare_integer_sum() && problem_.dst.type == Type::s32 && problem_.chain.steps.empty() &&
           problem_.chain.dst.empty();
  }

  ProductBound bound(Subnormals subnormals) const {
    const bool sums_integers = problem_.sums_integers();
    // An integer sum with no scales or bias counts as exact if dst isn't s32, since only s32 could show that it went
    // through f32.
    const bool is_exact =
        has_exact_sums() || stays_in_s32() || (is_bare_integer_sum() && problem_.dst.type != Type::s32);
    SumBound sum(Type::f32, depth() + 1, problem_.may_flush ? Subnormals::flushed : subnormals, is_exact);
    // Converting the sum to a float rounds once, and so do each scale and the bias.
    if (sums_integers && !is_exact) sum.share = 0x1p-21;
    // A kernel may apply a scale before the sum or after it, so the limits of underflow and overflow must allow for
    // both. The product of two scales may underflow too, and what it loses is then multiplied by integers of up to 16
    // bits.
    const double most_gain = src_.scale_sizes().high * weights_.scale_sizes().high;
    const double least_gain = src_.scale_sizes().low * weights_.scale_sizes().low;
    if (has_scales() || problem_.dynamic_quant != 0) sum.underflow *= 0x1p16 * most_gain;
    sum.overflow = most_gain < 0x1p120 && least_gain > 0x1p-120 ? sum.overflow * least_gain : -1;
    return {sums_integers, sum};
  }

  // The loose rule allows a little more, because other libraries convert integer sums to f32.
  static Estimate under(Rule rule, double sum, float error) {
    return {sum, error + (rule == Rule::loose ? 0x1p-22 * size_if_finite(sum) : 0)};
  }

  Allowed define(std::size_t /*output*/, const Element& at, Rule rule) const override {
    const std::size_t offset = at.offset_in(order_);
    const Bounded result = around(under(rule, sums_[offset], errors_[offset]));
    Allowed allowed = stages_.finish(result, at, rule);
    if (problem_.dst.type != Type::s32) return allowed;
    // A kernel may keep all the digits of an s32 result, by taking the steps in f64.
    const Allowed wide = wide_stages_.finish(result, at, rule);
    allowed.low = std::ranges::min(allowed.low, wide.low, {}, &Number::ordinal);
    allowed.high = std::ranges::max(allowed.high, wide.high, {}, &Number::ordinal);
    return allowed;
  }

  void screen(std::size_t /*output*/, Walk& walk, Rule rule, Sure& sure) const override {
    with_real(stages_.arithmetic(), [&]<class Real>(Real) {
      Room<double> sums;
      Room<float> errors;
      Screen<Real> screen(walk, rule, sure);
      screen.start_between(
          [rule, sum = walk.read(order_, sums_, sums), error = walk.read(order_, errors_, errors)](std::size_t i) {
            const Estimate estimate = under(rule, sum[i], error[i]);
            return Estimate{estimate.value, size_if_finite(estimate.error) / 2}.range();
          });
      screen.follow(stages_).finish();
    });
  }

  // The index of the factor's matrix that dst's matrix number `batch` uses, allowing for broadcasts.
  std::int64_t matrix_of(const FactorLines& factor, std::int64_t batch) const {
    std::int64_t matrix = 0;
    std::int64_t step = 1;
    for (std::size_t dim = dims().size() - 2; dim-- > 0; batch /= dims()[dim]) {
      matrix += batch % factor.dims()[dim] * step;
      step *= factor.dims()[dim];
    }
    return matrix;
  }

  // `first` is where the tile's first row lies in dst.
  void record(const TileSums& sums, const Tile& tile, Stretch first, const ProductBound& bound) {
    alignas(64) TileRow::Sums column_scales;
    alignas(64) TileRow::Sums rounded_columns;
    alignas(64) TileRow::Sums biases{};
    for (std::size_t i = 0; i < tile.columns; ++i) {
      column_scales[i] = weights_.scale_of_sum(tile.first_column + static_cast<std::int64_t>(i));
      rounded_columns[i] = sums.is_column_rounded(i) ? 1 : 0;
    }
    for (std::size_t place = 0; place < tile.rows; ++place, ++first.line) {
      if (bias_) bias_->read(walker().inputs().addresses, first, biases.data());
      const auto offset = static_cast<std::size_t>(first.line * dims().back() + first.first);
      const TileRow* const row = &sums.row(place);
      const double row_scale = src_.scale_of_sum(tile.first_row + static_cast<std::int64_t>(place));
      for_each_lane(tile.columns, [=, scale = column_scales.data(), rounded = rounded_columns.data(),
                                   bias = biases.data(), rounded_row = row->is_rounded ? 1.0 : 0.0,
                                   sum = &sums_[offset], error = &errors_[offset]](std::size_t i) {
        const Estimate estimate = bound({row->values[i], row->sizes[i], row->changes[i], rounded_row + rounded[i] != 0,
                                         row_scale * scale[i], bias[i]});
        sum[i] = estimate.value;
        error[i] = static_cast<float>(estimate.error);
      });
    }
  }

  void multiply(const Team& team, const ProductBound& bound) {
    const std::int64_t rows = dims()[dims().size() - 2];
    const std::int64_t columns = dims().back();
    const std::int64_t down = (rows + Tile::max_rows - 1) / Tile::max_rows;
    const std::int64_t across = (columns + Tile::max_columns - 1) / Tile::max_columns;
    const std::int64_t tiles = order_.size() / (rows * columns) * down * across;
    const auto wanted = has_exact_sums() || bound.sums_integers ? TileSums::Wanted::values : TileSums::Wanted::all;
    const auto work = [&](std::size_t begin, std::size_t end, std::size_t /*thread*/) {
      TileSums sums(src_, weights_, wanted);
      for (auto number = static_cast<std::int64_t>(begin); number < static_cast<std::int64_t>(end); ++number) {
        const std::int64_t batch = number / across / down;
        const std::int64_t row = number / across % down * Tile::max_rows;
        const std::int64_t column = number % across * Tile::max_columns;
        const Tile tile{matrix_of(src_, batch) * rows + row, matrix_of(weights_, batch) * columns + column,
                        static_cast<std::size_t>(std::min(Tile::max_rows, rows - row)),
                        static_cast<std::size_t>(std::min(Tile::max_columns, columns - column))};
        sums.add_up(tile);
        record(sums, tile, {batch * rows + row, column, tile.columns}, bound);
      }
    };
    const std::int64_t terms_in_a_tile = order_.size() / tiles * (depth() + 8);
    team.share(static_cast<std::size_t>(tiles), static_cast<std::size_t>(terms_in_a_tile), team.threads, work);
  }

  void summarize_and_visit(const Visit& visit) override {
    if (order_.size() == 0) return;
    sums_.resize(static_cast<std::size_t>(order_.size()));
    errors_.resize(sums_.size());
    src_.start(walker().inputs(), walker().team());
    weights_.start(walker().inputs(), walker().team());
    multiply(walker().team(), bound(walker().inputs().subnormals));
    visit_outputs(visit);
  }

  MatmulProblem problem_;
  FactorLines src_{problem_, FactorLines::Side::src};
  FactorLines weights_{problem_, FactorLines::Side::weights};
  std::optional<Lines> bias_;
  Stages stages_{problem_.chain, stays_in_s32() ? in_f64 : in_f32, problem_.dst.type};
  Stages wide_stages_{problem_.chain, in_f64, problem_.dst.type};
  Layout order_ = row_major(dims());  // The layout of `sums_` and `errors_`.
  std::vector<double> sums_;
  std::vector<float> errors_;
};

}  // namespace

bool MatmulProblem::sums_integers() const {
  const auto is_integer = [](const Factor& factor, std::size_t depth_dim) {
    const auto varies = [&](const std::optional<Operand>& each) { return each && each->layout.dims()[depth_dim] > 1; };
    return !is_floating(factor.values.type) && !varies(factor.quantization.scales) &&
           !varies(factor.quantization.zero_points);
  };
  const std::size_t rank = dst.layout.dims().size();
  return is_integer(src, rank - 1) && is_integer(weights, rank - 2);
}

std::unique_ptr<Oracle> matmul_oracle(MatmulProblem problem) {
  return std::make_unique<MatmulOracle>(std::move(problem));
}

}  // namespace benchjit::reference
