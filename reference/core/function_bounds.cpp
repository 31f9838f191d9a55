#include "reference/core/function_bounds.hpp"

namespace benchjit::reference {
namespace {

// The true values that the curve takes over a range.
Range image_of(const Curve& curve, Range x) {
  if (x == anything) return anything;
  const double at_low = curve.at(x.low);
  Range image = hull(at_low, x.high == x.low ? at_low : curve.at(x.high));
  for (const double turn : curve.turning_points) {
    if (x.holds(turn)) image = hull(image, curve.at(turn));
  }
  return image;
}

// The inputs within `ulps` of a range. They stay on their side of zero.
Range inputs_near(Range x, double ulps, Arithmetic arithmetic) {
  const auto moved = [&](double value, double steps) {
    const double further = value + steps * Spacing::of(arithmetic.type).at(value);
    return further * value > 0 ? further : value;
  };
  return {moved(x.low, -ulps), moved(x.high, ulps)};
}

double finite_size(double value) { return std::fabs(value) < greatest_f32 ? std::fabs(value) : 0; }

// The values of the arithmetic within `ulps` of `truth`. The loose rule's floor grows with `scale`.
Range results_near(Range truth, double ulps, Arithmetic round, Rule rule, double scale) {
  const Spacing& spacing = Spacing::of(round.type);
  const auto error_at = [&](double value) {
    const double stated = ulps * spacing.at(value);
    if (rule == Rule::full) return stated;
    return stated + loose_share * finite_size(value) + loose_floor * finite_size(scale);
  };
  const Range near{spacing.up(truth.low - error_at(truth.low)), spacing.down(truth.high + error_at(truth.high))};
  return or_flushed(round(near));
}

// The values of `output` on either side of the true one. What would round up to the smallest normal may be flushed
// first.
Range neighbours_of(Range truth, Type output) {
  const Spacing& spacing = Spacing::of(output);
  return or_flushed({spacing.down(truth.low), spacing.up(truth.high)}, least_normal_f32 + least_f32);
}

// A slope may have been flushed, or have overflowed, before it is multiplied by dy.
Range slopes_times(Range slope, double dy, double slope_ulps, Type output) {
  const double underflow = slope == Range{0, 0} ? 0 : slope_ulps * least_f32;
  // A slope's own error may carry it over the top. For a narrow result, that is up to an ulp of bf16.
  const double overflow = greatest_f32 * (1 - (is_narrower_than_f32(output) ? 0x1p-8 : slope_ulps * 0x1p-24));
  Range held = or_flushed({slope.low - underflow, slope.high + underflow});
  if (slope.low < -overflow) held.low = -infinity;
  if (slope.high > overflow) held.high = infinity;
  const Range product = hull(held.low * dy, held.high * dy);
  const bool is_zero_times_infinity = std::isnan(product.low) && !std::isnan(slope.low) && !std::isnan(dy);
  return is_zero_times_infinity ? anything : product;
}

bool has_exact_gradient(FunctionKind kind) {
  using enum FunctionKind;
  return kind == abs || kind == clip || kind == clip_v2 || kind == relu;
}

bool has_branching_slope(const Function& function) {
  using enum FunctionKind;
  if (function.kind == pow) return function.beta == 0 || function.beta == 1;
  return has_exact_gradient(function.kind) || function.kind == hardsigmoid || function.kind == hardswish ||
         function.kind == linear;
}

// Where a sloping derivative jumps, its extremes lie just on either side.
std::vector<double> beside_jumps(const Function& function) {
  std::vector<double> points;
  if (function.kind != FunctionKind::hardswish) return points;
  for (const double bend : turning_points(function))
    points.insert(points.end(), {bend * (1 - 1e-12), bend * (1 + 1e-12)});
  return points;
}

bool is_sloping_line(const Function& function) {
  const auto is_finite_f32 = [](double value) { return std::isfinite(value) && in_f32(value) == value; };
  return function.kind == FunctionKind::linear && function.alpha != 0 && is_finite_f32(function.alpha) &&
         is_finite_f32(function.beta);
}

bool is_fractional_power(const Function& function) {
  return function.kind == FunctionKind::pow && function.beta != std::trunc(function.beta);
}

}  // namespace

FunctionBound bound_of(const Function& function) {
  using enum FunctionKind;
  switch (function.kind) {
    case abs:
    case clip:
    case clip_v2:
    case relu:
    case round:
    case sqrt:
    case square: return {};
    case exp:
    case log:
    case tanh: return {.ulps = 2, .is_f32 = true};
    case hardsigmoid:
    case hardswish:
    case linear: return {.ulps = 4, .input_ulps = 2};
    default: return {.ulps = 4, .input_ulps = 2, .is_f32 = true};
  }
}

Curve value_curve(const Function& function) {
  const auto values = [function](const double* x, double* y, std::size_t count) { true_values(function, x, y, count); };
  Curve curve{values, bound_of(function), turning_points(function), !is_fractional_power(function)};
  if (is_sloping_line(function)) curve.line = function;
  return curve;
}

Curve slope_curve(const Function& function) {
  const auto slopes = [function](const double* x, double* y, std::size_t count) { true_slopes(function, x, y, count); };
  FunctionBound bound{.ulps = 8, .input_ulps = 4, .is_f32 = bound_of(function).is_f32};
  if (has_exact_gradient(function.kind)) bound = {};
  return {slopes, bound, beside_jumps(function), !is_fractional_power(function), has_branching_slope(function)};
}

Bounded function_result(const Curve& curve, Bounded x, Arithmetic arithmetic, Rule rule, std::optional<Type> output) {
  const FunctionBound& bound = curve.bound;
  const Arithmetic round = bound.is_f32 ? in_f32 : arithmetic;
  double value = curve.at(round(x.value));
  if (round.type != arithmetic.type) {
    x.range = round(x.range);
    value = round(value);
  }
  if (!curve.has_limit_at_minus_infinity && x.range.low == -infinity) return unjudged(value);
  if (bound.ulps == 0) return {value, round(image_of(curve, x.range))};

  const Range truth = image_of(curve, inputs_near(x.range, bound.input_ulps, round));
  const Range results = results_near(truth, bound.ulps, round, rule, 1 + std::fabs(x.range.low));
  if (!is_narrower_than_f32(output)) return {value, results};
  return {value, hull(results, neighbours_of(image_of(curve, x.range), *output))};
}

Bounded gradient_result(const Curve& slope, double x, double dy, Arithmetic arithmetic, Rule rule, Type output) {
  const FunctionBound& bound = slope.bound;
  const Arithmetic round = bound.is_f32 ? in_f32 : arithmetic;
  x = round(x);
  const double true_slope = slope.at(x);
  const double truth = true_slope * dy;
  const double value = round.type == arithmetic.type ? truth : round(truth);
  if (!slope.has_limit_at_minus_infinity && x == -infinity) return unjudged(value);
  // A NaN may take either branch. Where the slope is 0, a kernel may pick 0 or multiply by it.
  if (slope.only_compares && (std::isnan(x) || (true_slope == 0 && !std::isfinite(dy)))) return unjudged(value);
  if (bound.ulps == 0) return exactly(value, ZeroSigns::equal);

  const Range slopes = image_of(slope, inputs_near({x, x}, bound.input_ulps, round));
  const Range products = slopes_times(slopes, dy, bound.ulps, output);
  const Range results = results_near(products, bound.ulps, round, rule, (1 + std::fabs(x)) * dy);
  if (!is_narrower_than_f32(output)) return {value, results};
  return {value, hull(results, neighbours_of({truth, truth}, output))};
}

}  // namespace benchjit::reference
