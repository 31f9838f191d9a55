// The blocked product agrees with the formula, and allows what its rules say.
#include "reference/ops/matmul.hpp"

#include <gtest/gtest.h>

#include <random>

#include "reference/tests/evaluating.hpp"

namespace benchjit::reference {
namespace {

template <class Element>
std::vector<Element> whole_numbers(std::int64_t count, int least, int most) {
  std::mt19937 engine(static_cast<unsigned>(count));
  std::vector<Element> values(static_cast<std::size_t>(count));
  for (Element& value : values) value = static_cast<Element>(std::uniform_int_distribution(least, most)(engine));
  return values;
}

// One of M, K and N at a time is past a tile, and the weights are shared by a batch of two.
TEST(Matmul, IsTheSumOfItsDequantizedTermsWithinASumsBound) {
  for (const auto& [rows, depth, columns] : {std::array<std::int64_t, 3>{259, 6, 3}, {5, 522, 6}, {2, 12, 131}}) {
    constexpr std::int64_t group = 3;
    const auto src = whole_numbers<float>(2 * rows * depth, -9, 9);
    const auto weights = whole_numbers<std::int8_t>(depth * columns, -128, 127);
    const auto scales = whole_numbers<float>(depth / group * columns, 1, 5);
    const auto points = whole_numbers<std::int8_t>(columns, -3, 3);
    const auto bias = whole_numbers<float>(rows, -99, 99);
    const std::array<std::size_t, 3> transposed{0, 2, 1};
    const auto oracle = matmul_oracle({.src = {{0, Type::f32, row_major({2, rows, depth})}},
                                       .weights = {{1, Type::s8, {{1, depth, columns}, transposed}},
                                                   {Operand{2, Type::f32, row_major({1, depth / group, columns})},
                                                    Operand{3, Type::s8, row_major({1, 1, columns})}}},
                                       .dst = {5, Type::f32, row_major({2, rows, columns})},
                                       .bias = Operand{4, Type::f32, row_major({1, rows, 1})}});
    const auto all = allowed_of(*oracle, {src.data(), weights.data(), scales.data(), points.data(), bias.data()});
    const auto at = [](const auto& values, std::int64_t place) -> double {
      return values[static_cast<std::size_t>(place)];
    };
    for (std::int64_t place = 0; place < 2 * rows * columns; ++place) {
      const std::int64_t m = place / columns;
      const std::int64_t n = place % columns;
      double sum = at(bias, m % rows);
      double sizes = std::fabs(sum);
      for (std::int64_t k = 0; k < depth; ++k) {
        const double term =
            at(src, m * depth + k) * (at(weights, n * depth + k) - at(points, n)) * at(scales, k / group * columns + n);
        sum += term;
        sizes += std::fabs(term);
      }
      const Allowed& allowed = all[static_cast<std::size_t>(place)];
      ASSERT_EQ(allowed.truth, sum);
      ASSERT_NEAR(allowed.high.value(), sum + 0x1p-16 * sizes, 0x1p-23 * sizes);
    }
  }
}

// Of one row and one column.
template <class Element>
Allowed dot_product(
    const std::vector<Element>& x, const std::vector<Element>& y, Type type, Type dst,
    const std::function<void(MatmulProblem&)>& change = [](MatmulProblem&) {}) {
  const auto depth = std::ssize(x);
  MatmulProblem problem{
      {{0, type, row_major({1, depth})}}, {{1, type, row_major({depth, 1})}}, {2, dst, row_major({1, 1})}};
  change(problem);
  return allowed_of(*matmul_oracle(problem), {x.data(), y.data()}).front();
}

Range range_of(const std::vector<float>& x, const std::vector<float>& y,
               const std::function<void(MatmulProblem&)>& change) {
  const Allowed allowed = dot_product(x, y, Type::f32, Type::f32, change);
  return {allowed.low.value(), allowed.high.value()};
}

TEST(Matmul, OfIntegersIsExactUntilItLeavesS32) {
  const std::vector<std::uint8_t> many(33025, 255);
  const Allowed exact = dot_product(many, many, Type::u8, Type::s32);
  EXPECT_EQ(exact.low.value(), 33025.0 * 255 * 255);
  EXPECT_EQ(exact.high.value(), exact.low.value());
  const std::vector<std::uint8_t> more(33026, 255);
  EXPECT_TRUE(dot_product(more, more, Type::u8, Type::s32).is_anything());
}

TEST(Matmul, MayTakeAnS32ResultThroughF32OrF64OnceItHasAPostOp) {
  const std::vector<std::uint8_t> many(1001, 255);
  const Allowed allowed = dot_product(many, many, Type::u8, Type::s32, [](MatmulProblem& problem) {
    problem.chain.steps.emplace_back(value_curve({FunctionKind::abs}));
  });
  EXPECT_TRUE(allowed.accepts(Number::rounded(Type::s32, 65090025)));
  EXPECT_TRUE(allowed.accepts(Number::rounded(Type::s32, 65090024)));
  EXPECT_FALSE(allowed.accepts(Number::rounded(Type::s32, 65090025 - 255)));
}

TEST(Matmul, AllowsForRoundingOnlyWhereItChangesAValue) {
  const auto to_bf16 = [](MatmulProblem& problem) { problem.precision = {8, least_normal_f32}; };
  EXPECT_EQ(range_of({1.5F}, {2}, to_bf16), (Range{3 - 3 * 0x1p-16, 3 + 3 * 0x1p-16}));
  EXPECT_NEAR(range_of({1.001F}, {2}, to_bf16).high, 2.002 * (1 + 0x1p-7), 1e-4);

  const auto to_s8 = [](MatmulProblem& problem) { problem.dynamic_quant = 2; };
  EXPECT_NEAR(range_of({127, 3, 254, 2}, {0, 1, 0, 1}, to_s8).high, 5, 1e-4);
  EXPECT_NEAR(range_of({127, 3, 254, 3}, {0, 1, 0, 1}, to_s8).high, 7, 1e-3);
  EXPECT_EQ(range_of({1, 1, INFINITY, 1}, {1, 1, 1, 1}, to_s8), anything);
}

TEST(Matmul, TakesASubnormalInputForZeroOnlyWhereItMayFlush) {
  EXPECT_GT(range_of({0x1p-130F}, {0x1p100F}, [](MatmulProblem&) {}).low, 0);
  EXPECT_TRUE(range_of({0x1p-130F}, {0x1p100F}, [](MatmulProblem& problem) { problem.may_flush = true; }).holds(0));
}

}  // namespace
}  // namespace benchjit::reference
