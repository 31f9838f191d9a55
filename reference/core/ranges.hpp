// The values that a right kernel may hold for one element, on its way to the result.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>

#include "reference/core/numbers.hpp"

namespace benchjit::reference {

inline constexpr double infinity = std::numeric_limits<double>::infinity();
inline constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();
inline constexpr double least_normal_f32 = std::numeric_limits<float>::min();
inline constexpr double least_f32 = std::numeric_limits<float>::denorm_min();
inline constexpr double greatest_f32 = std::numeric_limits<float>::max();

// How far from the true value a result may be.
enum class Rule : std::uint8_t {
  full,   // The manual's bounds.
  loose,  // About benchdnn's.
};

enum class ZeroSigns : std::uint8_t { differ, equal };
enum class Subnormals : std::uint8_t { kept, flushed };

// If the value must be NaN, both ends are NaN.
struct Range {
  double low;
  double high;

  bool operator==(const Range&) const = default;
  bool holds(double value) const { return low <= value && value <= high; }
};

// The range of a value that isn't judged. Any result is accepted, even NaN.
inline constexpr Range anything{-infinity, infinity};

// The least range that holds both. Only `anything` holds both a number and NaN.
inline Range hull(Range a, Range b) {
  if (std::isnan(a.low) != std::isnan(b.low)) return anything;
  return {std::min(a.low, b.low), std::max(a.high, b.high)};
}

inline Range hull(Range a, double b) { return hull(a, Range{b, b}); }
inline Range hull(double a, double b) { return hull(Range{a, a}, b); }

// Extends the range to zero if it has values smaller in size than `least`, which a kernel may flush.
inline Range or_flushed(Range range, double least = least_normal_f32) {
  if (range.low > 0 && range.low < least) range.low = 0;
  if (range.high < 0 && range.high > -least) range.high = -0.0;
  return range;
}

// What a formula gives, and how far from that a kernel may be.
struct Estimate {
  double value;
  double error;

  Range range() const { return {value - error, value + error}; }
};

// A true value, and the range that a kernel's must be in.
struct Bounded {
  double value;
  Range range;
  ZeroSigns zero_signs = ZeroSigns::equal;
};

inline Bounded exactly(double value, ZeroSigns zero_signs) { return {value, {value, value}, zero_signs}; }
inline Bounded unjudged(double value) { return {value, anything}; }

inline Bounded around(Estimate estimate) {
  if (estimate.error == infinity) return unjudged(estimate.value);
  return {estimate.value, estimate.range()};
}

// The type that a kernel computes in. Calling it rounds to that.
struct Arithmetic {
  Type type;  // f32 or f64.

  double operator()(double value) const { return type == Type::f64 ? value : static_cast<float>(value); }
  Range operator()(Range range) const { return {(*this)(range.low), (*this)(range.high)}; }

  // a * b + c, rounded once.
  double fused(double a, double b, double c) const {
    if (type == Type::f64) return std::fma(a, b, c);
    return std::fma(static_cast<float>(a), static_cast<float>(b), static_cast<float>(c));
  }
};

inline constexpr Arithmetic in_f32{Type::f32};
inline constexpr Arithmetic in_f64{Type::f64};

inline Arithmetic arithmetic_for(Type source, Type other_source = Type::f32) {
  return source == Type::s32 || other_source == Type::s32 ? in_f64 : in_f32;
}

// The distance between a format's neighbouring values.
class Spacing {
 public:
  static const Spacing& of(Type type);

  // The spacing at `value`, or one ulp. Beyond the format's range, it is the spacing of the largest numbers.
  double at(double value) const {
    const auto power = std::bit_cast<double>(std::bit_cast<std::uint64_t>(value) & 0x7ff0000000000000);
    const double raised = power > least_power_ ? power : least_power_;
    return (raised < greatest_power_ ? raised : greatest_power_) * unit_;
  }

  double down(double value) const { return std::floor(value * inverse(at(value))) * at(value); }
  double up(double value) const { return std::ceil(value * inverse(at(value))) * at(value); }

 private:
  explicit Spacing(Type type);

  static double inverse(double power) {
    return std::bit_cast<double>(2 * std::bit_cast<std::uint64_t>(1.0) - std::bit_cast<std::uint64_t>(power));
  }

  double unit_ = 1;
  double least_power_ = 1;
  double greatest_power_ = 1;
};

}  // namespace benchjit::reference
