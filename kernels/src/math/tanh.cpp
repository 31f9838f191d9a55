// The hyperbolic tangent.
//
// Worst error: 1.68 ulp at 0.00773038622 for tanh_in_pieces, and 1.64 ulp at 0.17791346 for tanh_by_addition.
#include "benchjit/emit/tables.hpp"
#include "benchjit/math/functions.hpp"
#include "math/coefficients.hpp"
#include "math/exp2.hpp"

namespace benchjit::math {
namespace {

// From here on, tanh rounds to 1.
constexpr double tanh_saturation = 9.2;

Group tanh_in_pieces(Group size, Accuracy accuracy) {
  if (accuracy == Accuracy::full) {
    size = min_or_nan(std::move(size), tanh_saturation);
    Group piece = widening_piece(size, 3.25);
    const Group offset = sub(std::move(size), look_up(piece, fitted::tanh_centres));
    return piecewise_polynomial(offset, std::move(piece), fitted::tanh_pieces_full);
  }
  const bool is_coarse = accuracy == Accuracy::coarse;
  const double pieces_per_unit = is_coarse ? 7 : 6;
  size = min_or_nan(std::move(size), 31.25 / pieces_per_unit);
  Group piece = mul_add(size, pieces_per_unit, whole_shifter);
  Group ratio = is_coarse ? piecewise_polynomial(size, std::move(piece), fitted::tanh_pieces_coarse)
                          : piecewise_polynomial(size, std::move(piece), fitted::tanh_pieces_medium);
  return mul(std::move(ratio), std::move(size));
}

// With x = n ln(2) / 2 + r, s = 2^n and t = tanh(r), the formula for a sum gives
//   tanh(x) = (s - 1 + t (s + 1)) / (s + 1 + t (s - 1)).
// A first guess, min(n / 4, 1), is subtracted from that quotient exactly and added back at the end, so that the
// quotient's rounding errors affect only a small remainder.
Group tanh_by_addition(Group size) {
  size = min_or_nan(std::move(size), tanh_saturation);
  Group shifted = mul_add(size, log2e / 2, exponent_shifter / 4);
  Group guess = sub(shifted, exponent_shifter / 4);
  Group t = neg_mul_add(guess, 2 * ln2, std::move(size));
  Group square = mul(t, t);
  Group bend = polynomial(square, fitted::tanh_small);
  t = mul_add(mul(std::move(square), t), std::move(bend), t);
  guess = min(std::move(guess), 1);
  // `below` is computed from `above`, so that they differ by 2 even where s + 1 is rounded.
  Group above = add(power_from_shifted(std::move(shifted)), 1);
  Group below = sub(above, 2);
  Group slope = neg_mul_add(guess, below, above);
  Group rest = mul_add(std::move(slope), t, neg_mul_add(guess, above, below));
  Group divisor = mul_add(std::move(below), std::move(t), std::move(above));
  return add(div(std::move(rest), std::move(divisor)), std::move(guess));
}

Group tanh_by_polynomial(Group x) {
  x = clamp(std::move(x), -3.75, 3.75);
  Group ratio = polynomial(mul(x, x), fitted::tanh_coarse);
  return mul(std::move(ratio), std::move(x));
}

}  // namespace

Group tanh(Group x, DataType result) {
  const Accuracy accuracy = accuracy_for(result);
  Group own = std::move(x);
  if (has_fast_tables(own)) return with_sign_of(own, tanh_in_pieces(abs(own), accuracy));
  if (accuracy == Accuracy::coarse) return tanh_by_polynomial(std::move(own));
  return with_sign_of(own, tanh_by_addition(abs(own)));
}

}  // namespace benchjit::math
