// The activations made of straight lines, and their gradients, on lanes of f32 or f64.
#include <algorithm>
#include <cmath>

#include "math/formulas.hpp"

namespace benchjit::math {
namespace {

double largest_in(const Group& lanes) {
  return lanes.type() == DataType::f64 ? std::numeric_limits<double>::max() : largest_f32;
}

// The lanes where alpha x + beta is above `level` (for a `side` of 1) or below it (for -1). alpha must not be 0. This
// solves for x and compares that, which is exact, whereas the sum would be rounded.
GroupCondition is_past(const Group& x, double alpha, double beta, double level, int side) {
  const bool is_above = alpha * side > 0;
  double edge = (level - beta) / alpha;
  if (x.type() == DataType::f32) {
    const auto nearest = static_cast<float>(edge);
    const bool overshoots = is_above ? nearest > edge : nearest < edge;
    edge = overshoots ? std::nextafter(nearest, static_cast<float>(is_above ? -infinity : infinity)) : nearest;
  }
  return compare(is_above ? Comparison::greater : Comparison::less, x, edge);
}

}  // namespace

Group relu(Group x, double alpha) {
  if (alpha == 0) return max_or_nan(std::move(x), 0);
  Group sloped = mul(x, alpha);
  return alpha <= 1 ? max(std::move(sloped), std::move(x)) : min(std::move(sloped), std::move(x));
}

Group linear(Group x, double alpha, double beta) {
  if (alpha == 0) return clamp(std::move(x), beta, beta);
  // Work at a quarter of the scale if alpha x may overflow where the sum doesn't, or if alpha is too large for an f32,
  // as it can be after hardswish_gradient has doubled it.
  if ((std::fabs(beta) > 0x1p100 && std::fabs(alpha) > 1) || std::fabs(alpha) > largest_f32)
    return mul(mul_add(std::move(x), alpha / 4, beta / 4), 4);
  return beta == 0 ? times(std::move(x), alpha) : mul_add(std::move(x), alpha, beta);
}

Group hardsigmoid(Group x, double alpha, double beta) { return clamp(linear(std::move(x), alpha, beta), 0, 1); }

// x times a gate, which is hardsigmoid(x). Where the gate is 0, x is clamped so that an infinite x doesn't give NaN.
// The clamp drops a NaN in x, but the gate passes it on.
Group hardswish(Group x, double alpha, double beta) {
  // A subnormal gate has lost bits, which a large x would magnify. So the gate is scaled up by `lift`, and x down.
  const double lift = is_subnormal_f32(alpha) && std::fabs(beta) < 0x1p-100 ? subnormal_lift : 1;
  Group gate = clamp(linear(x, alpha * lift, beta * lift), 0, lift);
  const double largest = largest_in(x);
  if (alpha == 0 && beta <= 0) return gate;
  if (alpha > 0) x = max(std::move(x), -largest);
  if (alpha < 0) x = min(std::move(x), largest);
  return mul(std::move(gate), times(std::move(x), 1 / lift));
}

Group abs_gradient(const Group& x, Group diff_dst) {
  Group flipped = with_sign_of(x, std::move(diff_dst));
  return keep_where(compare(Comparison::not_equal, x, 0), std::move(flipped));
}

Group relu_gradient(const Group& x, Group diff_dst, double alpha) {
  if (alpha == 0) return keep_where(compare(Comparison::greater, x, 0), std::move(diff_dst));
  return compute_where(compare(Comparison::less_equal, x, 0), Binary::mul, std::move(diff_dst), alpha);
}

Group gradient_between(const Group& x, Group diff_dst, double low, Comparison comparison, double high) {
  diff_dst = keep_where(compare(Comparison::greater, x, low), std::move(diff_dst));
  return keep_where(compare(comparison, x, high), std::move(diff_dst));
}

Group hardsigmoid_gradient(const Group& x, Group diff_dst, double alpha, double beta) {
  Group gradient = mul(std::move(diff_dst), alpha);
  if (alpha == 0) return gradient;
  gradient = keep_where(is_past(x, alpha, beta, 0, 1), std::move(gradient));
  return keep_where(is_past(x, alpha, beta, 1, -1), std::move(gradient));
}

Group hardswish_gradient(const Group& x, Group diff_dst, double alpha, double beta) {
  if (alpha == 0) return mul(std::move(diff_dst), std::clamp(beta, 0.0, 1.0));
  Group slope = linear(x, 2 * alpha, beta);
  slope = select(is_past(x, alpha, beta, 1, -1), std::move(slope), 1);
  Group gradient = mul(std::move(slope), std::move(diff_dst));
  return keep_where(is_past(x, alpha, beta, 0, 1), std::move(gradient));
}

}  // namespace benchjit::math
