// exp, log and erfc in double precision, good to about 1e-13, and without branches or calls, so that loops over them
// vectorise. Below 1e-304 a result is 0, and above 1e304 infinite.
#pragma once

#include <array>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <numbers>

namespace benchjit::reference::elementary {

// Adding this to a small number leaves the nearest whole number in the sum's low bits.
inline constexpr double shifter = 0x1.8p52;

// ln 2 in two parts, of which the first times an exponent is exact.
inline constexpr double ln2_high = 0x1.62e42fee00000p-1;
inline constexpr double ln2_low = 0x1.a39ef35793c76p-33;

// The coefficients start with the lowest power. The even and the odd terms are summed apart, so that neither waits for
// the other.
template <std::size_t from = 0, std::size_t step = 1, class Real, std::size_t size>
inline Real polynomial(const std::array<Real, size>& coefficients, Real x) {
  if constexpr (from + step >= size) {
    return coefficients[from];
  } else {
    return polynomial<from, 2 * step>(coefficients, x * x) + x * polynomial<from + step, 2 * step>(coefficients, x * x);
  }
}

// Unlike std::clamp, this is defined for NaN, which it returns.
inline double clamped(double x, double low, double high) {
  const double raised = x < low ? low : x;
  return raised > high ? high : raised;
}

// e^x is power * (1 + excess).
struct Exponential {
  static constexpr double reach = 700;

  explicit Exponential(double x) {
    constexpr std::array taylor{1.0,        1.0 / 2,     1.0 / 6,      1.0 / 24,      1.0 / 120,     1.0 / 720,
                                1.0 / 5040, 1.0 / 40320, 1.0 / 362880, 1.0 / 3628800, 1.0 / 39916800};
    const double bounded = clamped(x, -reach, reach);
    const double shifted = bounded * std::numbers::log2e + shifter;
    const double doublings = shifted - shifter;
    const double rest = bounded - doublings * ln2_high - doublings * ln2_low;
    power = std::bit_cast<double>((std::bit_cast<std::uint64_t>(shifted) + 1023) << 52);
    excess = rest * polynomial(taylor, rest);
  }

  double power;
  double excess;
};

inline double exp(double x) {
  const Exponential parts(x);
  const double value = parts.power + parts.power * parts.excess;
  const double unless_small = x > Exponential::reach ? std::numeric_limits<double>::infinity() : value;
  return x < -Exponential::reach ? 0 : unless_small;
}

// e^x for x up to 0, with a relative error under 2^-21. It uses floats, so a vector holds twice as many as of `exp`.
class RoughExponential {
 public:
  explicit RoughExponential(float x) {
    constexpr std::array taylor{1.0F, 1.0F, 1.0F / 2, 1.0F / 6, 1.0F / 24, 1.0F / 120, 1.0F / 720};
    const float bounded = x < -120 ? -120 : x;
    const float shifted = bounded * std::numbers::log2e_v<float> + 0x1.8p23F;
    const float doublings = shifted - 0x1.8p23F;
    fraction_ = polynomial(taylor, bounded - doublings * 0x1.62e4p-1F - doublings * 0x1.7f7d1cp-20F);
    power_ = std::bit_cast<float>((std::bit_cast<std::uint32_t>(shifted) + 127 + 64) << 23);
  }

  // Only the last product may underflow.
  float times(float factor) const { return fraction_ * factor * power_ * 0x1p-64F; }

 private:
  float fraction_;
  float power_;  // Times 2^64.
};

// e^x - 1, for x up to 700.
inline double expm1(double x) {
  const Exponential parts(x);
  return parts.power * parts.excess + (parts.power - 1);
}

// x mustn't be a subnormal double.
inline double log(double x) {
  constexpr std::array atanh_series{2.0, 2.0 / 3, 2.0 / 5, 2.0 / 7, 2.0 / 9, 2.0 / 11, 2.0 / 13, 2.0 / 15, 2.0 / 17};
  constexpr auto one = std::bit_cast<std::uint64_t>(1.0);
  constexpr auto root_half = std::bit_cast<std::uint64_t>(std::numbers::sqrt2 / 2);
  // x is 2^exponent * fraction, with the fraction between the roots of 1/2 and 2.
  const auto bits = std::bit_cast<std::uint64_t>(x);
  const std::uint64_t biased = (bits + (one - root_half)) >> 52;
  const double exponent = std::bit_cast<double>(std::bit_cast<std::uint64_t>(shifter) + biased) - (shifter + 1023);
  const auto fraction = std::bit_cast<double>(bits - (biased << 52) + one);
  const double ratio = (fraction - 1) / (fraction + 1);
  const double value = exponent * std::numbers::ln2 + ratio * polynomial(atanh_series, ratio * ratio);

  constexpr double unbounded = std::numeric_limits<double>::infinity();
  const double unless_positive = x == 0 ? -unbounded : std::numeric_limits<double>::quiet_NaN();
  const double if_positive = x == unbounded ? x : value;
  return x > 0 ? if_positive : unless_positive;
}

// For x from 0 to 1. The second term makes up for the rounding of 1 + x.
inline double log1p(double x) {
  const double sum = 1 + x;
  return log(sum) + (x - (sum - 1)) / sum;
}

// erfc(z) e^(z^2) (1 + 2z) is nearly flat, and a short polynomial in (z - pivot) / (z + pivot). The constructor fits it
// to the C library's values.
class Erfc {
 public:
  Erfc();

  // For z from 0.
  double operator()(double z) const {
    const double bounded = z > reach ? reach : z;
    return polynomial(coefficients_, variable_of(bounded)) / (1 + 2 * bounded) * exp(-bounded * bounded);
  }

 private:
  static constexpr double reach = 27;
  static constexpr double pivot = 3.75;
  static constexpr double stretch = (reach + pivot) / reach;

  // From -1 to 1.
  static double variable_of(double z) { return 2 * stretch * z / (z + pivot) - 1; }

  std::array<double, 19> coefficients_{};
};

}  // namespace benchjit::reference::elementary
