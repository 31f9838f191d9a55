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

// An error under half an ulp of the result's type, at its least, rounds to a neighbour of the true value.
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

// By Horner's rule. `factor`, a power of two, scales the coefficients.
Group polynomial(Group x, Coefficients coefficients, double factor = 1);

// Whether a table of 32 entries takes one instruction.
bool has_fast_tables(const Group& like);
// The low bits of each lane of `piece` pick a column of coefficients.
Group piecewise_polynomial(const Group& x, Group piece, std::span<const float[32]> coefficients);
// 32 pieces that widen as x grows: the eighths of the four binades of slope * x + 2.
Group widening_piece(const Group& x, double slope);

// NaN stays NaN.
Group clamp(Group x, double low, double high);
Group with_sign_of(const Group& x, Group magnitude);
// No instruction for a factor of 1, and two for one within `subnormal_lift` outside the normal range of f32.
Group times(Group x, double factor);

enum class Divisors : std::uint8_t {
  moderate,  // Neither they nor their reciprocals are zero, subnormal or infinite.
  from_one,  // Up to infinity.
  any,
};

Group reciprocal(Group divisor, Accuracy accuracy, Divisors divisors);
// For a moderate divisor. At full accuracy it is within about half an ulp if the dividend is finite.
Group quotient(Group dividend, Group divisor, Accuracy accuracy);

// `y`, with `careful(x)` in the lanes that are rare. That is computed behind a jump, and a part at a time, so it costs
// the main path neither time nor registers.
Group mend_where(const std::function<GroupCondition(const Group& x)>& is_rare, const Group& x, Group y,
                 const std::function<Group(const Group& x)>& careful);
// The lanes in which factor * x is below `limit`.
std::function<GroupCondition(const Group&)> product_below(double factor, double limit);

}  // namespace benchjit::math
