// The operations that reduce, and chains, against MPFR, element by element and in any layout.
#include <gtest/gtest.h>

#include <functional>
#include <random>
#include <vector>

#include "reference/ops/elementwise.hpp"
#include "reference/ops/lnorm.hpp"
#include "reference/ops/reduction.hpp"
#include "reference/ops/softmax.hpp"
#include "reference/tests/big.hpp"
#include "reference/tests/evaluating.hpp"

namespace benchjit::reference {
namespace {

// Three rows that are longer than a strip, interleaved in memory, and padded with NaN.
class LongRows : public testing::Test {
 protected:
  static constexpr std::int64_t rows = 3;
  static constexpr std::int64_t length = 2101;

  std::vector<float> drawn(double mean) {
    std::vector<float> values(static_cast<std::size_t>(layout_.size()), NAN);
    for (std::int64_t i = 0; i < rows * length; ++i) {
      values[place(i / length, i % length)] = static_cast<float>(std::normal_distribution(mean, 2.0)(engine_));
    }
    return values;
  }

  std::size_t place(std::int64_t row, std::int64_t column) const {
    return static_cast<std::size_t>(layout_.offset_of({row, column}));
  }

  Big sum_of(std::int64_t row, const std::function<Big(std::size_t)>& term) const {
    Big sum;
    for (std::int64_t column = 0; column < length; ++column) sum = sum + term(place(row, column));
    return sum;
  }

  void expect_row(const std::vector<float>& got, std::int64_t row, const std::function<Big(std::size_t)>& right) const {
    for (std::int64_t column = 0; column < length; column += 7) {
      ASSERT_FLOAT_EQ(got[place(row, column)], static_cast<float>(right(place(row, column)).rounded())) << column;
    }
  }

  Operand whole(std::size_t index) const { return {index, Type::f32, layout_}; }
  static Operand per_row(std::size_t index) { return {index, Type::f32, row_major({rows, 1})}; }

  std::mt19937 engine_{1};
  Layout layout_{{rows, length}, std::vector<std::size_t>{1, 0}, std::vector<Block>{{1, 8}}};
  std::vector<float> out_ = std::vector<float>(static_cast<std::size_t>(layout_.size()));
};

TEST_F(LongRows, SoftmaxAndItsGradientAgreeWithMpfr) {
  const std::vector<float> x = drawn(-300);
  write_outputs(*softmax_oracle(SoftmaxKind::softmax, 1, whole(0), {}, whole(1)), {x.data(), out_.data()});
  const std::vector<float> y = out_;
  const std::vector<float> dy = drawn(0);
  write_outputs(*softmax_gradient_oracle(SoftmaxKind::softmax, 1, whole(0), whole(1), whole(2)),
                {y.data(), dy.data(), out_.data()});
  for (std::int64_t row = 0; row < rows; ++row) {
    const Big sum = sum_of(row, [&](std::size_t i) { return Big(x[i]).of(mpfr_exp); });
    expect_row(y, row, [&](std::size_t i) { return Big(x[i]).of(mpfr_exp) / sum; });
    const Big weighted = sum_of(row, [&](std::size_t i) { return Big(y[i]) * dy[i]; });
    expect_row(out_, row, [&](std::size_t i) { return y[i] * (dy[i] - weighted); });
  }
}

TEST_F(LongRows, LnormAndItsGradientAgreeWithMpfrHoweverLargeTheMean) {
  const std::vector<float> x = drawn(1e7);
  const std::vector<float> dy = drawn(0);
  std::vector<float> y = out_;
  std::array<float, rows> means{};
  std::array<float, rows> variances{};
  const LnormOperands operands{.src = whole(0), .mean = per_row(1), .variance = per_row(2), .eps = 0.5};
  write_outputs(*lnorm_oracle(operands, std::nullopt, {}, whole(3)),
                {x.data(), means.data(), variances.data(), y.data()});
  write_outputs(*lnorm_gradient_oracle(operands, {whole(3), whole(4)}),
                {x.data(), means.data(), variances.data(), dy.data(), out_.data()});
  for (std::int64_t row = 0; row < rows; ++row) {
    const Big mean = sum_of(row, [&](std::size_t i) { return Big(x[i]); }) / length;
    const Big variance = sum_of(row, [&](std::size_t i) { return (x[i] - mean) * (x[i] - mean); }) / length;
    const auto saved = static_cast<std::size_t>(row);
    EXPECT_FLOAT_EQ(variances[saved], static_cast<float>(variance.rounded()));
    expect_row(y, row, [&](std::size_t i) { return (x[i] - mean) / (variance + 0.5).of(mpfr_sqrt); });

    const Big spread = (Big(variances[saved]) + 0.5).of(mpfr_sqrt);
    const auto n = [&](std::size_t i) { return (Big(x[i]) - means[saved]) / spread; };
    const Big sum = sum_of(row, [&](std::size_t i) { return Big(dy[i]); });
    const Big weighted = sum_of(row, [&](std::size_t i) { return dy[i] * n(i); });
    expect_row(out_, row, [&](std::size_t i) { return (dy[i] - (sum + n(i) * weighted) / length) / spread; });
  }
}

TEST(Lnorm, AnRmsNormExplainsAResultByItsMeanSquare) {
  const std::array<float, 2> x{1, 3};
  const Layout layout = row_major({1, 2});
  const auto oracle =
      lnorm_oracle({.src = {0, Type::f32, layout}, .is_rms = true}, std::nullopt, {}, {1, Type::f32, layout});
  Oracle::Facts facts;
  evaluate(*oracle, {x.data(), nullptr}, [&](std::size_t output, Walk& walk) {
    facts = oracle->facts(output, {walk, 0});
  });
  EXPECT_EQ(facts, (Oracle::Facts{{"mean_square", 5}}));
}

TEST_F(LongRows, MeansAndNormsAgreeWithMpfr) {
  const std::vector<float> x = drawn(1);
  std::array<float, rows> means{};
  std::array<float, rows> norms{};
  write_outputs(*reduction_oracle({ReductionKind::mean, whole(0), per_row(1)}), {x.data(), means.data()});
  write_outputs(*reduction_oracle({ReductionKind::norm_lp_sum, whole(0), per_row(1), 3, 100}),
                {x.data(), norms.data()});
  for (std::int64_t row = 0; row < rows; ++row) {
    const Big sum = sum_of(row, [&](std::size_t i) { return Big(x[i]); });
    const Big cubes = sum_of(row, [&](std::size_t i) { return (Big(x[i]) * x[i] * x[i]).of(mpfr_abs); });
    EXPECT_FLOAT_EQ(means[static_cast<std::size_t>(row)], static_cast<float>((sum / length).rounded()));
    EXPECT_FLOAT_EQ(norms[static_cast<std::size_t>(row)], static_cast<float>((cubes + 100).of(mpfr_cbrt).rounded()));
  }
}

TEST(LooseRule, HoldsAnIntegerToItsValueOnlyWhereF32HasIt) {
  const auto accepts = [](std::int32_t x, double got) {
    const Layout one = row_major({1});
    const auto copy = elementwise_oracle({0, Type::s32, one}, {}, {1, Type::s32, one}, {Type::f64});
    return allowed_of(*copy, {&x}, Rule::loose).at(0).accepts(Number::rounded(Type::s32, got));
  };
  EXPECT_TRUE(accepts(1, 1));
  EXPECT_FALSE(accepts(1, 0));
  EXPECT_TRUE(accepts((1 << 24) + 1, 0x1p24));
}

// Of `x * a + b` as two post-ops, or of `x / a` as dst's scale.
std::pair<float, float> ends_of(const Chain& chain, float x, float a, float b) {
  const Layout one = row_major({1});
  const auto oracle = elementwise_oracle({0, Type::f32, one}, chain, {3, Type::f32, one}, {Type::f32});
  const Allowed allowed = allowed_of(*oracle, {&x, &a, &b}).at(0);
  return {static_cast<float>(allowed.low.value()), static_cast<float>(allowed.high.value())};
}

TEST(Chains, AllowFusingAndAReciprocalAndNothingMore) {
  const Operand a{1, Type::f32, row_major({1})};
  const Operand b{2, Type::f32, row_major({1})};
  const Chain product_and_sum{.steps = {BinaryStep{BinaryKind::mul, a}, BinaryStep{BinaryKind::add, b}}};
  const Chain scaled{.dst = {a}};
  std::mt19937 engine(1);
  const auto draw = [&] { return std::uniform_real_distribution<float>(-4, 4)(engine); };
  const auto single = [](const Big& value) { return static_cast<float>(value.rounded()); };
  for (int round = 0; round < 200; ++round) {
    const std::array v{draw(), draw(), draw()};
    const std::pair<float, float> sums =
        std::minmax({single(Big(v[0]) * v[1] + v[2]), single(Big(single(Big(v[0]) * v[1])) + v[2])});
    EXPECT_EQ(ends_of(product_and_sum, v[0], v[1], v[2]), sums);
    const std::pair<float, float> quotients =
        std::minmax({single(Big(v[0]) / v[1]), single(Big(single(1 / Big(v[1]))) * v[0])});
    EXPECT_EQ(ends_of(scaled, v[0], v[1], 0), quotients);
  }
}

}  // namespace
}  // namespace benchjit::reference
