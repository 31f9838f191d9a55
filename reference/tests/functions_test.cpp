// The reference's functions against MPFR, and the ranges that it makes of them.
#include "reference/core/functions.hpp"

#include <gtest/gtest.h>

#include <random>
#include <vector>

#include "reference/core/function_bounds.hpp"
#include "reference/tests/big.hpp"

namespace benchjit::reference {
namespace {

// The formulas as oneDNN's manual gives them.
Big by_the_book(const Function& function, const Big& x) {
  using enum FunctionKind;
  const Big alpha = function.alpha;
  const Big beta = function.beta;
  const auto gate = [&] { return (alpha * x + beta).with(mpfr_min, 1).with(mpfr_max, 0); };
  switch (function.kind) {
    case abs: return x.of(mpfr_abs);
    case clip:
    case clip_v2: return x.with(mpfr_max, alpha).with(mpfr_min, beta);
    case elu: return x.rounded() > 0 ? x : alpha * (x.of(mpfr_exp) - 1);
    case exp: return x.of(mpfr_exp);
    case gelu_erf: return x / 2 * (1 + (x / Big(2).of(mpfr_sqrt)).of(mpfr_erf));
    case gelu_tanh:
      return x / 2 * (1 + ((2 / Big(-1).of(mpfr_acos)).of(mpfr_sqrt) * (x + 0.044715 * x * x * x)).of(mpfr_tanh));
    case hardsigmoid: return gate();
    case hardswish: return x * gate();
    case linear: return alpha * x + beta;
    case log: return x.of(mpfr_log);
    case logistic: return 1 / (1 + (0 - x).of(mpfr_exp));
    case mish: return x * (1 + x.of(mpfr_exp)).of(mpfr_log).of(mpfr_tanh);
    case pow: return alpha * x.with(mpfr_pow, beta);
    case relu: return x.rounded() > 0 ? x : alpha * x;
    case round: return x.of(mpfr_rint);
    case soft_relu: return (1 + (alpha * x).of(mpfr_exp)).of(mpfr_log) / alpha;
    case sqrt: return x.of(mpfr_sqrt);
    case square: return x * x;
    case swish: return x / (1 + (0 - alpha * x).of(mpfr_exp));
    case tanh: break;
  }
  return x.of(mpfr_tanh);
}

Big slope_by_the_book(const Function& function, double x) {
  const Big step = std::fabs(x) * 0x1p-80;
  return (by_the_book(function, x + step) - by_the_book(function, x - step)) / (2 * step);
}

std::vector<Function> every_function() {
  std::vector<Function> all;
  for (int kind = 0; kind <= static_cast<int>(FunctionKind::tanh); ++kind) {
    all.push_back({static_cast<FunctionKind>(kind), 0.3F, 0.7F});
  }
  for (const FunctionKind kind : {FunctionKind::soft_relu, FunctionKind::swish, FunctionKind::hardswish}) {
    all.push_back({kind, -2, 3});
  }
  for (const double power : {-3.0, -0.5, 1.0, 2.0, 4.0, 7.5}) all.push_back({FunctionKind::pow, 2, power});
  return all;
}

std::vector<double> some_inputs() {
  std::mt19937 engine(1);
  const auto between = [&](double low, double high) { return std::uniform_real_distribution(low, high)(engine); };
  std::vector<double> inputs;
  for (int round = 0; round < 80; ++round) {
    for (const double size : {between(0, 15), between(0, 110), std::exp2(between(-126, 7)),
                              1 + between(-1, 1) * std::exp2(between(-22, 0))}) {
      inputs.push_back(static_cast<float>(round % 2 == 0 ? size : -size));
    }
  }
  return inputs;
}

// A thousandth of an ulp of f32, or less.
void expect_close(double got, double right, double floor, const Function& function, double x) {
  if (std::isnan(got) && std::isnan(right)) return;
  EXPECT_NEAR(got, right, 3e-11 * std::fabs(right) + floor) << static_cast<int>(function.kind) << " at " << x;
}

TEST(Functions, ValuesAgreeWithMpfr) {
  const std::vector<double> x = some_inputs();
  std::vector<double> y(x.size());
  for (const Function& function : every_function()) {
    true_values(function, x.data(), y.data(), x.size());
    for (std::size_t i = 0; i < x.size(); ++i) {
      expect_close(y[i], by_the_book(function, x[i]).rounded(), 1e-60, function, x[i]);
    }
  }
}

TEST(Functions, SlopesAgreeWithMpfrsDifferenceQuotients) {
  const std::vector<double> x = some_inputs();
  std::vector<double> slopes(x.size());
  for (const Function& function : every_function()) {
    if (function.kind == FunctionKind::round) continue;
    true_slopes(function, x.data(), slopes.data(), x.size());
    for (std::size_t i = 0; i < x.size(); ++i) {
      // Its formula goes on where the function doesn't.
      if (function.kind == FunctionKind::log && x[i] < 0) continue;
      // Near a turning point, terms cancel.
      const double floor = std::fabs(x[i]) < 5 && !turning_points(function).empty() ? 1e-13 : 1e-45;
      expect_close(slopes[i], slope_by_the_book(function, x[i]).rounded(), floor, function, x[i]);
    }
  }
}

TEST(Functions, ASlopeFromTheResultIsTheSlopeAtTheInput) {
  using enum FunctionKind;
  for (const FunctionKind kind : {clip_v2, elu, exp, logistic, relu, sqrt, tanh}) {
    for (const double x : {kind == sqrt ? 9 : -1.25, 0.5, 3.0}) {
      double slope = 0;
      true_values({kind, 0.25, 2}, &x, &slope, 1);
      true_slopes({kind, 0.25, 2, true}, &slope, &slope, 1);
      EXPECT_NEAR(slope, slope_by_the_book({kind, 0.25, 2}, x).rounded(), 1e-11) << static_cast<int>(kind);
    }
  }
}

TEST(Functions, TheSlopeIsZeroAtEachSmoothTurningPoint) {
  using enum FunctionKind;
  for (const Function function : {Function{gelu_erf}, Function{gelu_tanh}, Function{mish}, Function{swish, -1.7}}) {
    EXPECT_NEAR(slope_by_the_book(function, turning_points(function).at(0)).rounded(), 0, 1e-9);
  }
}

double value_at(const Function& function, double x) {
  true_values(function, &x, &x, 1);
  return x;
}

TEST(Functions, TakeTheirLimitsAndKeepNan) {
  using enum FunctionKind;
  for (const FunctionKind kind : {gelu_erf, gelu_tanh, hardswish, mish, soft_relu, swish, exp}) {
    EXPECT_EQ(value_at({kind, 1, 0.5}, infinity), infinity) << static_cast<int>(kind);
    EXPECT_EQ(value_at({kind, 1, 0.5}, -infinity), 0) << static_cast<int>(kind);
  }
  EXPECT_EQ(value_at({relu}, -infinity), 0);
  EXPECT_EQ(value_at({elu, 2}, -infinity), -2);
  EXPECT_EQ(value_at({tanh}, -infinity), -1);
  EXPECT_EQ(value_at({log}, -0.0), -infinity);
  EXPECT_EQ(value_at({pow, 1, -1}, -0.0), -infinity);
  EXPECT_EQ(value_at({pow, 3, 0}, not_a_number), 3);
  for (const Function& function : every_function()) EXPECT_TRUE(std::isnan(value_at(function, not_a_number)));
}

Range results_for(const Function& function, Range x, std::optional<Type> output = std::nullopt) {
  return function_result(value_curve(function), {x.low, x}, in_f32, Rule::full, output).range;
}

TEST(FunctionBounds, HoldJustTheFloatsWithinTwoUlpOfExp) {
  for (const double x : some_inputs()) {
    const double truth = by_the_book({FunctionKind::exp}, x).rounded();
    if (truth < 2 * least_normal_f32 || truth > greatest_f32 / 2) continue;
    const double ulp = std::exp2(std::logb(truth) - 23);
    const Range range = results_for({FunctionKind::exp}, {x, x});
    const auto error_of = [&](double end, float outwards) {
      return std::pair(std::fabs(end - truth) / ulp,
                       std::fabs(std::nextafter(static_cast<float>(end), outwards) - truth) / ulp);
    };
    for (const auto& [within, beyond] : {error_of(range.low, 0), error_of(range.high, INFINITY)}) {
      EXPECT_LT(within, 2.001) << x;
      EXPECT_GT(beyond, 1.999) << x;
    }
  }
}

TEST(FunctionBounds, ANarrowResultIsEitherNeighbourOfTheTrueValue) {
  const Range e = results_for({FunctionKind::exp}, {1, 1}, Type::bf16);
  EXPECT_EQ(std::pair(e.low, e.high), std::pair(2.703125, 2.71875));
  const Range whole = results_for({FunctionKind::exp}, {1, 1}, Type::s8);
  EXPECT_EQ(std::pair(whole.low, whole.high), std::pair(2.0, 3.0));
  EXPECT_LT(results_for({FunctionKind::exp}, {0, 0}, Type::bf16).high, 1.000001);
}

TEST(FunctionBounds, ARangeOfInputsReachesTheTurningPointWithinIt) {
  EXPECT_NEAR(results_for({FunctionKind::gelu_erf}, {-3, 0}).low, -0.16997, 1e-5);
  EXPECT_EQ(results_for({FunctionKind::square}, {-3, 2}).low, 0);
  EXPECT_TRUE(results_for({FunctionKind::sqrt}, {-1, 1}) == anything);
  EXPECT_TRUE(results_for({FunctionKind::tanh}, anything) == anything);
}

}  // namespace
}  // namespace benchjit::reference
