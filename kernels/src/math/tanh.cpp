// The hyperbolic tangent.
//
// Worst error: 1.68 ulp at 0.00773038622 in pieces, and 1.52 ulp at 1.03911209 in two ranges.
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

// 1 - 2 / (e^2x + 1) cancels too much below 1, where a polynomial takes over.
Group tanh_in_two_ranges(Group size) {
  size = min_or_nan(std::move(size), tanh_saturation);
  Group large = sub(1, div(2, add(exp2(mul(size, 2 * log2e), Accuracy::full, Exponents::below_100), 1)));
  Group square = mul(size, size);
  Group bend = polynomial(square, fitted::tanh_small);
  Group small = mul_add(mul(std::move(bend), std::move(square)), size, size);
  return select(compare(Comparison::less, size, 1), std::move(small), std::move(large));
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
  return with_sign_of(own, tanh_in_two_ranges(abs(own)));
}

}  // namespace benchjit::math
