// The values that a right kernel may hold for each element, on its way to the result.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>

#include "reference/core/expected.hpp"
#include "reference/core/vectorised.hpp"
#include "reference/core/walk.hpp"

namespace benchjit::reference {

inline constexpr double infinity = std::numeric_limits<double>::infinity();
inline constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();
inline constexpr double least_normal_f32 = std::numeric_limits<float>::min();
inline constexpr double least_f32 = std::numeric_limits<float>::denorm_min();
inline constexpr double greatest_f32 = std::numeric_limits<float>::max();

// How far from the true value a result may be.
enum class Leeway : std::uint8_t {
  none,    // One value for each element: the one to show, and the one that the reference itself writes.
  stated,  // The manual's bounds.
  loose,   // About benchdnn's.
};

// Both ends are NaN where the value must be.
struct Range {
  double low;
  double high;
};

// Stands for a value that isn't judged, and so for NaN too.
inline constexpr Range anything{-infinity, infinity};

// The functions on one Range have no branches, so that loops over them vectorise.
inline bool is_anything(Range range) { return (range.low == -infinity) & (range.high == infinity); }

inline Range choose(bool condition, Range a, Range b) {
  return {choose(condition, a.low, b.low), choose(condition, a.high, b.high)};
}

// The least range that holds both. Only `anything` holds both a number and NaN.
inline Range hull(Range a, Range b) {
  const Range both{lesser(a.low, b.low), greater(a.high, b.high)};
  return choose(std::isnan(a.low) != std::isnan(b.low), anything, both);
}

inline Range hull(Range a, double b) { return hull(a, Range{b, b}); }
inline Range hull(double a, double b) { return hull(Range{a, a}, b); }

// An infinite margin leaves the value unjudged.
inline Range around(double value, double margin) {
  return choose(margin == infinity, anything, {value - margin, value + margin});
}

// With zero too, if it reaches below `least` in size.
inline Range or_flushed(Range range, double least = least_normal_f32) {
  return {choose((range.low > 0) & (range.low < least), 0, range.low),
          choose((range.high < 0) & (range.high > -least), -0.0, range.high)};
}

// The type that a kernel computes in.
struct Arithmetic {
  Type type;  // f32 or f64.

  double operator()(double value) const {
    const double single = static_cast<float>(value);
    return choose(type == Type::f64, value, single);
  }

  Range operator()(Range range) const { return {(*this)(range.low), (*this)(range.high)}; }

  // a * b + c, rounded once.
  double fused(double a, double b, double c) const {
    const double single = std::fma(static_cast<float>(a), static_cast<float>(b), static_cast<float>(c));
    const double wide = std::fma(a, b, c);
    return choose(type == Type::f64, wide, single);
  }
};

// Arithmetic is f64 where a source is s32.
inline Arithmetic arithmetic_for(Type source, Type other_source = Type::f32) {
  return {source == Type::s32 || other_source == Type::s32 ? Type::f64 : Type::f32};
}

// The distance between a format's neighbouring values.
class Spacing {
 public:
  explicit Spacing(Type type);

  // Beyond the format's range, it stays what it was at the end of it.
  double at(double value) const {
    const auto power = std::bit_cast<double>(std::bit_cast<std::uint64_t>(value) & 0x7ff0000000000000);
    return lesser(greater(power, least_power_), greatest_power_) * unit_;
  }

  double down(double value) const { return std::floor(value * inverse(at(value))) * at(value); }
  double up(double value) const { return std::ceil(value * inverse(at(value))) * at(value); }

 private:
  static double inverse(double power) {
    return std::bit_cast<double>(2 * std::bit_cast<std::uint64_t>(1.0) - std::bit_cast<std::uint64_t>(power));
  }

  double unit_ = 1;
  double least_power_ = 1;
  double greatest_power_ = 1;
};

// A range for each element of a strip.
struct Ranges {
  // Points, for which `low` is still to be written.
  Ranges(std::size_t count, Arithmetic type) : size(count), arithmetic(type) {}

  // For a loop to capture by value.
  struct Ends {
    double* low;
    double* high;

    Range get(std::size_t i) const { return {low[i], high[i]}; }
    void set(std::size_t i, Range range) const {
      low[i] = range.low;
      high[i] = range.high;
    }
  };

  // For a loop that sets every range.
  Ends overwrite();

  // For a loop that also reads them.
  Ends update();

  void round_to(Arithmetic round);

  // Lets a value below f32's smallest normal be zero.
  void allow_flushing();

  std::size_t size;
  Arithmetic arithmetic;
  bool are_points = true;  // Each is one value, in `low` alone.
  ZeroSigns zero_signs = ZeroSigns::differ;
  Values low;
  Values high;
};

// Rounds to the arithmetic's type and then to the output's, after `allow_flushing` if `subnormals` says so. The ranges
// are left in pieces.
void round_ranges(Ranges& ranges, Leeway leeway, Expected& expected, Subnormals subnormals = Subnormals::kept);

// What a sum may be off by: a share of the sum of its terms' sizes, and what each term may have lost to underflow.
struct SumBound {
  double share;
  double underflow;
  double overflow;  // Sizes that add up to more may overflow in one order of addition and not in another.

  // Zero where `exact`.
  static SumBound of(Type terms_type, std::int64_t terms, Subnormals subnormals, bool exact);

  // `sizes` leaves out terms that aren't finite.
  double margin(double sizes) const {
    const double error = choose(sizes == 0, 0, sizes * share + underflow);
    return choose(sizes > overflow, infinity, error);
  }
};

// Takes points that are true sums.
void bound_sums(Ranges& sums, const Values& sizes, const SumBound& bound, Leeway leeway);

}  // namespace benchjit::reference
