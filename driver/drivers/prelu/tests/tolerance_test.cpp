#include "driver/drivers/prelu/tolerance.hpp"

#include <gtest/gtest.h>

namespace benchjit::driver {
namespace {

using reference::Number;
using reference::Type;

bool gradient_passes(std::initializer_list<double> terms, Type type, double got, bool exact_sums = false) {
  reference::Sum sum;
  for (const double term : terms) sum.add(term, std::isfinite(term) ? std::fabs(term) : 0);
  const Type src_type = type == Type::f64 ? type : Type::f32;
  return accepts_gradient(sum, Number::rounded(type, got),
                          {src_type, Strictness::exact, exact_sums, static_cast<std::int64_t>(terms.size())});
}

TEST(Tolerance, AGradientMayBeOffByAShareOfItsTermsSizes) {
  EXPECT_TRUE(gradient_passes({32768, -32768}, Type::f32, 1));
  EXPECT_FALSE(gradient_passes({32768, -32768}, Type::f32, 1.001));
  EXPECT_FALSE(gradient_passes({32768, -32768}, Type::f32, 0.5, true));
  EXPECT_TRUE(gradient_passes({1}, Type::f64, 1 + 0x1p-45));
  EXPECT_FALSE(gradient_passes({1}, Type::f64, 1 + 0x1p-44));
}

TEST(Tolerance, AGradientIsRoundedAndSaturatedAfterThat) {
  EXPECT_TRUE(gradient_passes({2.5}, Type::s8, 3));
  EXPECT_FALSE(gradient_passes({2.4}, Type::s8, 3));
  EXPECT_TRUE(gradient_passes({1000}, Type::s8, 127));
  EXPECT_TRUE(gradient_passes({70000}, Type::f16, INFINITY));
}

TEST(Tolerance, AnEmptyOrInfiniteOrNanSumHasOneRightValue) {
  EXPECT_TRUE(gradient_passes({0, 0}, Type::f32, -0.0));
  EXPECT_FALSE(gradient_passes({0, 0}, Type::f32, 0x1p-149));
  EXPECT_FALSE(gradient_passes({1, INFINITY}, Type::f32, 3e38));
  EXPECT_FALSE(gradient_passes({1}, Type::f32, NAN));
  EXPECT_FALSE(gradient_passes({INFINITY, -INFINITY}, Type::f32, 0));
  EXPECT_TRUE(gradient_passes({NAN}, Type::s8, 0));
  EXPECT_FALSE(gradient_passes({NAN}, Type::s8, -128));
}

TEST(Tolerance, OnlyALooseCheckAllowsAnUlpOrTheOtherZero) {
  const auto passes = [](double expected, double got, Strictness strictness) {
    return accepts_element(Number::rounded(Type::f32, expected), Number::rounded(Type::f32, got), strictness);
  };
  EXPECT_FALSE(passes(1, 1 + 0x1p-23, Strictness::exact));
  EXPECT_FALSE(passes(0.0, -0.0, Strictness::exact));
  EXPECT_TRUE(passes(1, 1 + 0x1p-23, Strictness::loose));
  EXPECT_TRUE(passes(0.0, -0.0, Strictness::loose));
  EXPECT_FALSE(passes(1, 1 + 0x1p-22, Strictness::loose));
  EXPECT_FALSE(passes(INFINITY, NAN, Strictness::loose));
}

}  // namespace
}  // namespace benchjit::driver
