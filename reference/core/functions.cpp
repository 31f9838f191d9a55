#include "reference/core/functions.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <stdexcept>

#include "reference/core/elementary.hpp"
#include "reference/core/ranges.hpp"
#include "reference/core/vectorised.hpp"

namespace benchjit::reference {
namespace {

using elementary::clamped;

// As a limit: zero times infinity is zero.
inline double times(double a, double b) {
  const double product = a * b;
  const bool are_numbers = !std::isunordered(a, b);
  return choose(std::isnan(product) & are_numbers, 0, product);
}

// The logistic function of x and of -x, which add up to 1.
struct Logistic {
  explicit Logistic(double x) {
    const double tail = elementary::exp(-std::fabs(x));
    const double larger = 1 / (1 + tail);
    const double smaller = tail * larger;
    value = x < 0 ? smaller : larger;
    complement = x < 0 ? larger : smaller;
  }

  double slope() const { return value * complement; }

  double value;
  double complement;
};

// The normal distribution's share below x.
inline double normal_share(const elementary::Erfc& erfc, double x) {
  const double tail = erfc(std::fabs(x) * (std::numbers::sqrt2 / 2)) / 2;
  return x < 0 ? tail : 1 - tail;
}

const elementary::Erfc& fitted_erfc() {
  static const elementary::Erfc erfc;
  return erfc;
}

// gelu_tanh(x) is x * logistic(gelu_scale * (x + gelu_cubic * x^3)).
constexpr double gelu_scale = 2 * std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
constexpr double gelu_cubic = 0.044715;

inline Logistic gelu_gate(double x) { return Logistic(gelu_scale * x * (1 + gelu_cubic * x * x)); }

// tanh(log(1 + e^x)) and its derivative.
struct MishGate {
  explicit MishGate(double x) {
    const double power = elementary::exp(x > 100 ? 100 : x);
    const double top = power * (power + 2);
    value = top / (top + 2);
    slope = x > 100 ? 0 : 4 * power * (power + 1) / ((top + 2) * (top + 2));
  }

  double value;
  double slope;
};

// Applies a formula to each element.
struct EachElement {
  template <class Formula>
  void operator()(Formula formula) const {
    for_each_lane(count, [formula, from = x, to = y](std::size_t i) { to[i] = formula(from[i]); });
  }

  const double* x;
  double* y;
  std::size_t count;
};

// factor * x^exponent, with the special values of C's pow.
void powers(double factor, double exponent, const EachElement& each) {
  if (exponent == 0) return each([=](double) { return factor; });
  if (exponent == 1) return each([=](double x) { return times(factor, x); });
  if (exponent == 2) return each([=](double x) { return times(factor, x * x); });
  const bool is_whole = exponent == std::trunc(exponent);
  const bool is_odd = is_whole && std::fmod(exponent, 2) != 0;
  const double odd_sign = is_odd ? -1 : 1;
  const double negative_sign = is_whole ? odd_sign : not_a_number;
  each([=](double x) {
    const double size = elementary::exp(exponent * elementary::log(std::fabs(x)));
    const double if_negative = choose((x == 0) | (x == -infinity), odd_sign, negative_sign);
    // Exact powers come out exact, since an f32 has far fewer digits than are right here.
    const double nearest = static_cast<float>(size);
    const double snapped = std::fabs(size - nearest) < size * 1e-13 ? nearest : size;
    return times(factor, std::copysign(1.0, x) < 0 ? if_negative * snapped : snapped);
  });
}

void slopes_from_results(const Function& function, const EachElement& each) {
  const double alpha = function.alpha;
  switch (function.kind) {
    case FunctionKind::elu: return each([=](double y) { return y > 0 ? 1 : y + alpha; });
    case FunctionKind::exp: return each([](double y) { return y; });
    case FunctionKind::logistic: return each([](double y) { return y * (1 - y); });
    case FunctionKind::sqrt: return each([](double y) { return 0.5 / y; });
    case FunctionKind::tanh: return each([](double y) { return (1 - y) * (1 + y); });
    default: return true_slopes({function.kind, alpha, function.beta}, each.x, each.y, each.count);
  }
}

}  // namespace

void true_values(const Function& function, const double* x, double* y, std::size_t count) {
  using enum FunctionKind;
  const EachElement each{x, y, count};
  const double alpha = function.alpha;
  const double beta = function.beta;
  switch (function.kind) {
    case abs: return each([](double v) { return std::fabs(v); });
    case clip:
    case clip_v2: return each([=](double v) { return clamped(v, alpha, beta); });
    case elu: return each([=](double v) { return v > 0 ? v : alpha * elementary::expm1(v); });
    case exp: return each([](double v) { return elementary::exp(v); });
    case gelu_erf: return each([erfc = fitted_erfc()](double v) { return times(v, normal_share(erfc, v)); });
    case gelu_tanh: return each([](double v) { return times(v, gelu_gate(v).value); });
    case hardsigmoid: return each([=](double v) { return clamped(times(alpha, v) + beta, 0, 1); });
    case hardswish: return each([=](double v) { return times(v, clamped(times(alpha, v) + beta, 0, 1)); });
    case linear: return each([=](double v) { return times(alpha, v) + beta; });
    case log: return each([](double v) { return elementary::log(v); });
    case logistic: return each([](double v) { return Logistic(v).value; });
    case mish: return each([](double v) { return times(v, MishGate(v).value); });
    case pow: return powers(alpha, beta, each);
    case relu: return each([=](double v) { return v > 0 ? v : times(alpha, v); });
    case round: return each([](double v) { return std::nearbyint(v); });
    case soft_relu:
      return each([=](double v) {
        const double rest = elementary::log1p(elementary::exp(-std::fabs(alpha * v))) / alpha;
        return alpha * v > 0 ? v + rest : rest;
      });
    case sqrt: return each([](double v) { return std::sqrt(v); });
    case square: return each([](double v) { return v * v; });
    case swish: return each([=](double v) { return times(v, Logistic(times(alpha, v)).value); });
    case tanh:
      return each([](double v) {
        const double tail = elementary::expm1(-2 * std::fabs(v));
        return std::copysign(tail / (tail + 2), v);
      });
  }
}

void true_slopes(const Function& function, const double* x, double* y, std::size_t count) {
  using enum FunctionKind;
  const EachElement each{x, y, count};
  if (function.slope_from_result) return slopes_from_results(function, each);
  const double alpha = function.alpha;
  const double beta = function.beta;
  switch (function.kind) {
    case abs: return each([](double v) { return v == 0 ? 0 : std::copysign(1.0, v); });
    case clip: return each([=](double v) { return choose((v > alpha) & (v <= beta), 1.0, 0.0); });
    case clip_v2: return each([=](double v) { return choose((v > alpha) & (v < beta), 1.0, 0.0); });
    case elu: return each([=](double v) { return v > 0 ? 1 : alpha * elementary::exp(v); });
    case exp: return true_values(function, x, y, count);
    case gelu_erf:
      return each([erfc = fitted_erfc()](double v) {
        const double density = elementary::exp(-v * v / 2) * (std::numbers::inv_sqrtpi / std::numbers::sqrt2);
        return normal_share(erfc, v) + times(v, density);
      });
    case gelu_tanh:
      return each([](double v) {
        const Logistic gate = gelu_gate(v);
        return gate.value + times(gelu_scale * v * (1 + 3 * gelu_cubic * v * v), gate.slope());
      });
    case hardsigmoid:
      return each([=](double v) {
        // The product is exact, but its sum with beta would round a tiny one away.
        const double product = times(alpha, v);
        return choose((product > -beta) & (product < 1 - beta), alpha, 0);
      });
    case hardswish:
      return each([=](double v) {
        const double product = times(alpha, v);
        const double if_open = product >= 1 - beta ? 1 : 2 * product + beta;
        return product > -beta ? if_open : 0;
      });
    case linear: return each([=](double) { return alpha; });
    case log: return each([](double v) { return 1 / v; });
    case logistic: return each([](double v) { return Logistic(v).slope(); });
    case mish:
      return each([](double v) {
        const MishGate gate(v);
        return gate.value + times(v, gate.slope);
      });
    case pow: return powers(alpha * beta, beta == 0 ? 0 : beta - 1, each);
    case relu: return each([=](double v) { return v > 0 ? 1 : alpha; });
    case round: throw std::invalid_argument("round has no derivative");
    case soft_relu: return each([=](double v) { return Logistic(alpha * v).value; });
    case sqrt: return each([](double v) { return 0.5 / std::sqrt(v); });
    case square: return each([](double v) { return 2 * v; });
    case swish:
      return each([=](double v) {
        const Logistic gate(times(alpha, v));
        return gate.value + times(times(alpha, v), gate.slope());
      });
    case tanh: return each([](double v) { return 4 * Logistic(2 * v).slope(); });
  }
}

std::vector<double> turning_points(const Function& function) {
  using enum FunctionKind;
  const double alpha = function.alpha;
  const double beta = function.beta;
  switch (function.kind) {
    case abs:
    case elu:
    case relu:
    case square: return {0};
    case pow: return {-0.0, 0};
    case gelu_erf: return {-0.751791524693564};
    case gelu_tanh: return {-0.752461422071016};
    case mish: return {-1.192431214515495};
    case swish: return {-1.278464542761074 / alpha};
    case hardswish: return {-beta / alpha, -beta / (2 * alpha), (1 - beta) / alpha};
    default: return {};
  }
}

}  // namespace benchjit::reference
