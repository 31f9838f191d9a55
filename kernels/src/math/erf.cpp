// erf, gelu_erf and its slope. Each needs a tail function that falls as e^(-x^2 / 2), such as Phi(-x), the tail of the
// normal distribution. The tail's logarithm is easier to fit, so we approximate that and raise 2 to it.
//
// Worst error of erf, over every 17th input: 2.34 ulp at 0.47378534.
// Of gelu_erf, above -1: 3.52 ulp at -0.0659692511.
// Below -1: 190 ulp at -12.7175741, which the bound accepts because it allows for a small error in x.
#include "benchjit/math/functions.hpp"
#include "emit/exponents.hpp"
#include "math/coefficients.hpp"
#include "math/exp2.hpp"
#include "math/formulas.hpp"

namespace benchjit::math {
namespace {

// The approximations of log2(2 tail(x)): a coarse and a full polynomial, and a piecewise one for ISAs with fast tables.
struct TailFits {
  Coefficients coarse;
  Coefficients full;
  std::span<const float[32]> pieces;
};

constexpr TailFits normal_tail{fitted::normal_tail_coarse, fitted::normal_tail_full, fitted::normal_tail_pieces};
constexpr TailFits slope_tail{fitted::gelu_slope_coarse, fitted::gelu_slope_full, fitted::gelu_slope_pieces};

// From this x on, the tails underflow to 0.
constexpr double end_of_tail = 14.25;

Group tail_logarithm(const Group& size, const TailFits& fits, Accuracy accuracy) {
  if (has_fast_tables(size)) return piecewise_polynomial(size, widening_piece(size, 2.095), fits.pieces);
  if (accuracy == Accuracy::coarse) return polynomial(size, fits.coarse);
  Group share = div(size, add(size, 8));
  Group ratio = polynomial(share, fits.full);
  return mul_add(std::move(ratio), std::move(share), mul(mul(size, -log2e / 2), size));
}

// The accuracy for 2^logarithm. If the logarithm is the coarse polynomial, a coarse power would add too much error.
Accuracy accuracy_of_power(const Group& like, Accuracy accuracy) {
  return has_fast_tables(like) ? accuracy : std::max(accuracy, Accuracy::medium);
}

}  // namespace

Group erf(Group x, DataType result) {
  const Group own = std::move(x);
  const Group size = min_or_nan(abs(own), end_of_tail / std::numbers::sqrt2);
  const Accuracy accuracy = accuracy_for(result);
  Group logarithm = tail_logarithm(mul(size, std::numbers::sqrt2), normal_tail, accuracy);
  Group large = sub(1, exp2(std::move(logarithm), accuracy_of_power(own, accuracy), Exponents::below_100));
  Group small = mul(polynomial(mul(size, size), fitted::erf_small), size);
  return with_sign_of(own, select(compare(Comparison::less, size, 1), std::move(small), std::move(large)));
}

// Computed as max(x, 0) - |x| Phi(-|x|). The first term passes a NaN on, so the second needn't.
Group gelu_erf(const Group& x, Accuracy accuracy) {
  Group size = has_exponent_instructions(x) ? magnitude_up_to(x, end_of_tail) : min(abs(x), end_of_tail);
  Group logarithm = tail_logarithm(size, normal_tail, accuracy);
  TwoFactors tail = times_half_exp2(std::move(size), std::move(logarithm), accuracy_of_power(x, accuracy));
  return neg_mul_add(std::move(tail.mantissa), std::move(tail.scaled), max_or_nan(x, 0));
}

// The slopes at x and -x add up to 1, so only the slope at -|x| is approximated. That crosses zero at gelu_root, so (1
// - |x| / gelu_root) is factored out to avoid cancellation.
Group gelu_erf_slope(const Group& x, Accuracy accuracy) {
  Group size = min_or_nan(abs(x), end_of_tail);
  Group logarithm = tail_logarithm(size, slope_tail, accuracy);
  Group line = neg_mul_add(std::move(size), 1 / fitted::gelu_root, 1);
  Group below = times_half_exp2(std::move(line), std::move(logarithm), accuracy_of_power(x, accuracy)).product();
  Group above = sub(1, below);
  return select(compare(Comparison::greater, x, 0), std::move(above), std::move(below));
}

}  // namespace benchjit::math
