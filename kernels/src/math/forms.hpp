// What the functions share: how accurate to be, polynomials, quotients, and the handling of rare inputs.
#pragma once

#include <cmath>
#include <cstdint>
#include <functional>
#include <limits>
#include <numbers>
#include <span>

#include "benchjit/emit/group.hpp"

namespace benchjit::math {

using namespace emit;

inline constexpr double infinity = std::numeric_limits<double>::infinity();
inline constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();
inline constexpr double largest_f32 = std::numeric_limits<float>::max();
inline constexpr double ln2 = std::numbers::ln2;
inline constexpr double log2e = std::numbers::log2e;

inline bool is_subnormal_f32(double value) {
  return value != 0 && std::fabs(value) < std::numeric_limits<float>::min();
}
// Any subnormal f32 times this is normal.
inline constexpr double subnormal_lift = 0x1p24;

// Adding it to a small f32 leaves the nearest whole number in the low bits.
inline constexpr double whole_shifter = 0x1.8p23;

// The relative error that an approximation may have. It is under half an ulp of the result's type, so the rounded
// result is one of the two neighbours of the true value.
enum class Accuracy : std::uint8_t {
  coarse,  // 2^-9, for bf16 and the f8s.
  medium,  // 2^-12, for f16, s8 and u8.
  full,
};

Accuracy accuracy_for(DataType result);

using Coefficients = std::span<const float>;

inline Coefficients for_accuracy(Accuracy accuracy, Coefficients coarse, Coefficients medium, Coefficients full) {
  if (accuracy == Accuracy::full) return full;
  return accuracy == Accuracy::coarse ? coarse : medium;
}

// Evaluates by Horner's rule; the coefficients start at the lowest power. `factor`, a power of two, scales them.
Group polynomial(Group x, Coefficients coefficients, double factor = 1);

// Whether a table of 32 entries takes one instruction.
bool has_fast_tables(const Group& like);
// Evaluates one of 32 polynomials in each lane, chosen by the low bits of `piece`. `coefficients` has a row for each
// power.
Group piecewise_polynomial(const Group& x, Group piece, std::span<const float[32]> coefficients);
// A `piece` for piecewise_polynomial, where pieces get wider as x grows. slope * x + 2 spans four powers of two, and
// each of those ranges is cut into eight.
Group widening_piece(const Group& x, double slope);

// NaN stays NaN.
Group clamp(Group x, double low, double high);
Group with_sign_of(const Group& x, Group magnitude);
// x * factor. It emits nothing for a factor of 1. A factor outside f32's normal range, by up to `subnormal_lift` times,
// is applied in two steps.
Group times(Group x, double factor);

enum class Divisors : std::uint8_t {
  moderate,  // Neither the divisors nor their reciprocals are zero, subnormal or infinite.
  from_one,  // From 1 to infinity, inclusive.
  any,
};

Group reciprocal(Group divisor, Accuracy accuracy, Divisors divisors);
// The divisor must be Divisors::moderate. At full accuracy the error is about half an ulp, if the dividend is finite.
Group quotient(Group dividend, Group divisor, Accuracy accuracy);

// Returns `y`, with `careful(x)` in the lanes where `is_rare(x)` holds. `careful` is emitted behind a jump, and for one
// register at a time, so it costs the main path neither time nor registers.
Group mend_where(const std::function<GroupCondition(const Group& x)>& is_rare, const Group& x, Group y,
                 const std::function<Group(const Group& x)>& careful);
// An `is_rare` for mend_where: the lanes in which factor * x is below `limit`.
std::function<GroupCondition(const Group&)> product_below(double factor, double limit);

}  // namespace benchjit::math
