#include "reference/core/function_bounds.hpp"

#include <algorithm>

#include "reference/core/vectorised.hpp"

namespace benchjit::reference {
namespace {

// benchdnn's tolerance for its less accurate functions, and what it forgives where their terms cancel.
constexpr double loose_share = 4e-5;
constexpr double loose_floor = 4e-6;

const Spacing& spacing_of(Type type) {
  static const auto table = [] {
    std::vector<Spacing> all;
    for (int each = 0; each <= static_cast<int>(Type::u64); ++each) all.emplace_back(static_cast<Type>(each));
    return all;
  }();
  return table[static_cast<std::size_t>(type)];
}

Arithmetic arithmetic_of(const FunctionBound& bound, const Ranges& ranges) {
  return bound.is_f32 ? Arithmetic{Type::f32} : ranges.arithmetic;
}

bool is_narrower_than_f32(std::optional<Type> type) { return type && bytes_of(*type) < sizeof(float); }

const double* high_ends(const Ranges& ranges) { return ranges.are_points ? ranges.low.data() : ranges.high.data(); }

// The true values that the curve takes over each range of `x`.
void find_image(const Curve& curve, const Ranges& x, Ranges& image) {
  curve.values(x.low.data(), image.low.data(), x.size);
  if (x.are_points && (x.zero_signs == ZeroSigns::differ || curve.turning_points.size() < 2)) return;
  curve.values(high_ends(x), image.high.data(), x.size);
  const double* low = x.low.data();
  const double* high = high_ends(x);
  const Ranges::Ends ends = image.overwrite();
  for_each_lane(x.size, [=](std::size_t i) {
    ends.set(i, choose(is_anything({low[i], high[i]}), anything, hull(ends.low[i], ends.high[i])));
  });
  for (const double turn : curve.turning_points) {
    double value = 0;
    curve.values(&turn, &value, 1);
    for_each_lane(x.size, [=](std::size_t i) {
      ends.set(i, choose((low[i] <= turn) & (turn <= high[i]), hull(ends.get(i), value), ends.get(i)));
    });
  }
}

// The same over the inputs within the bound's reach of each range. They stay on their side of zero.
void find_nearby_image(const Curve& curve, const Ranges& x, Ranges& image) {
  if (curve.bound.input_ulps == 0) return find_image(curve, x, image);
  Ranges nearby(x.size, x.arithmetic);
  const auto moved = [spacing = spacing_of(arithmetic_of(curve.bound, x).type)](double value, double ulps) {
    const double further = value + ulps * spacing.at(value);
    return further * value > 0 ? further : value;
  };
  for_each_lane(x.size, [=, ends = nearby.overwrite(), low = x.low.data(), high = high_ends(x),
                         ulps = curve.bound.input_ulps](std::size_t i) {
    ends.set(i, {moved(low[i], -ulps), moved(high[i], ulps)});
  });
  find_image(curve, nearby, image);
}

// Makes `results` the values of their arithmetic that are near enough to `truth`. `scales` are for a loose check.
void add_error(const Ranges& truth, const FunctionBound& bound, Leeway leeway, const double* scales, Ranges& results) {
  const Arithmetic round = arithmetic_of(bound, results);
  const double share = leeway == Leeway::loose ? loose_share : 0;
  const double floor = leeway == Leeway::loose ? loose_floor : 0;
  const auto finite_size = [](double value) { return std::fabs(value) < greatest_f32 ? std::fabs(value) : 0; };
  for_each_lane(truth.size, [=, low = truth.low.data(), high = high_ends(truth), ends = results.overwrite(),
                             ulps = bound.ulps, spacing = spacing_of(round.type)](std::size_t i) {
    const double least_error = floor * finite_size(scales[i]);
    const auto error = [&](double value) {
      return ulps * spacing.at(value) + share * finite_size(value) + least_error;
    };
    const Range near{spacing.up(low[i] - error(low[i])), spacing.down(high[i] + error(high[i]))};
    ends.set(i, or_flushed(round(near)));
  });
}

// Lets each result be a value of `output` on either side of the true one. What would round up to the smallest normal
// may be flushed first.
void add_neighbours(const Ranges& truth, Type output, Ranges& results) {
  for_each_lane(truth.size, [low = truth.low.data(), high = high_ends(truth), ends = results.update(),
                             spacing = spacing_of(output)](std::size_t i) {
    const Range neighbours{spacing.down(low[i]), spacing.up(high[i])};
    ends.set(i, hull(ends.get(i), or_flushed(neighbours, least_normal_f32 + least_f32)));
  });
}

void copy_ranges(const Ranges& from, Ranges& to) {
  std::copy_n(from.low.data(), from.size, to.low.data());
  if (!from.are_points) std::copy_n(from.high.data(), from.size, to.high.data());
  to.are_points = from.are_points;
}

bool has_exact_gradient(FunctionKind kind) {
  using enum FunctionKind;
  return kind == abs || kind == clip || kind == clip_v2 || kind == relu;
}

// The derivative is chosen by comparing x, or doesn't depend on it. Which branch a NaN takes is then left open.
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

// A power that isn't whole has no limit at -infinity.
void leave_open_powers(const Function& function, const Values& x, Ranges& results) {
  if (function.kind != FunctionKind::pow || function.beta == std::trunc(function.beta)) return;
  for_each_lane(results.size, [ends = results.update(), from = x.data()](std::size_t i) {
    ends.set(i, choose(from[i] == -infinity, anything, ends.get(i)));
  });
}

// Multiplies ranges of slopes by dy. A slope may have been flushed, or have overflowed, before that.
void multiply_slopes(Ranges& slopes, const Values& dy, double slope_ulps, Type output) {
  const double underflow = slope_ulps * least_f32;
  // A slope's own error may carry it over the top. For a narrow result, that is up to an ulp of bf16.
  const double overflow = greatest_f32 * (1 - (is_narrower_than_f32(output) ? 0x1p-8 : slope_ulps * 0x1p-24));
  for_each_lane(slopes.size, [=, ends = slopes.update(), factors = dy.data()](std::size_t i) {
    const Range slope = ends.get(i);
    const double blur = choose((slope.low == 0) & (slope.high == 0), 0, underflow);
    const Range held = or_flushed({choose(slope.low < -overflow, -infinity, slope.low - blur),
                                   choose(slope.high > overflow, infinity, slope.high + blur)});
    const Range product = hull(held.low * factors[i], held.high * factors[i]);
    const bool are_numbers = !std::isunordered(slope.low, factors[i]);
    const bool is_zero_times_infinity = std::isnan(product.low) & are_numbers;
    ends.set(i, choose(is_zero_times_infinity, anything, product));
  });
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
  return {values, bound_of(function), turning_points(function)};
}

Curve slope_curve(const Function& function) {
  const auto slopes = [function](const double* x, double* y, std::size_t count) { true_slopes(function, x, y, count); };
  if (has_exact_gradient(function.kind)) return {slopes, {}};
  return {slopes, {.ulps = 8, .input_ulps = 4, .is_f32 = bound_of(function).is_f32}, beside_jumps(function)};
}

void apply_curve(Ranges& ranges, const Curve& curve, Leeway leeway, std::optional<Type> output) {
  const Arithmetic arithmetic = arithmetic_of(curve.bound, ranges);
  if (arithmetic.type != ranges.arithmetic.type) ranges.round_to(arithmetic);
  Ranges truth(ranges.size, ranges.arithmetic);
  if (leeway == Leeway::none) {
    curve.values(ranges.low.data(), ranges.low.data(), ranges.size);
    ranges.round_to(arithmetic);
  } else if (curve.bound.ulps == 0) {
    find_image(curve, ranges, truth);
    copy_ranges(truth, ranges);
    ranges.round_to(arithmetic);
  } else {
    Ranges nearby(ranges.size, ranges.arithmetic);
    find_nearby_image(curve, ranges, nearby);
    const bool is_moved = curve.bound.input_ulps != 0;
    if (is_narrower_than_f32(output) && is_moved) find_image(curve, ranges, truth);
    if (leeway == Leeway::loose) {
      for_each_lane(ranges.size, [x = ranges.low.data()](std::size_t i) { x[i] = 1 + std::fabs(x[i]); });
    }
    add_error(nearby, curve.bound, leeway, ranges.low.data(), ranges);
    if (is_narrower_than_f32(output)) add_neighbours(is_moved ? truth : nearby, *output, ranges);
  }
  ranges.zero_signs = ZeroSigns::equal;
}

void apply_function(Ranges& ranges, const Function& function, Leeway leeway, std::optional<Type> output) {
  Values x;
  if (function.kind == FunctionKind::pow) {
    // A power is f32, in which an f64 may be -infinity.
    for_each_lane(ranges.size,
                  [to = x.data(), from = ranges.low.data()](std::size_t i) { to[i] = static_cast<float>(from[i]); });
  }
  apply_curve(ranges, value_curve(function), leeway, output);
  if (leeway != Leeway::none) leave_open_powers(function, x, ranges);
}

void apply_gradient(Ranges& ranges, const Values& dy, const Function& function, Leeway leeway, Type output) {
  const Curve curve = slope_curve(function);
  const Arithmetic arithmetic = arithmetic_of(curve.bound, ranges);
  if (arithmetic.type != ranges.arithmetic.type) ranges.round_to(arithmetic);
  const std::size_t size = ranges.size;
  Values x;
  std::copy_n(ranges.low.data(), size, x.data());
  Values slope;
  curve.values(x.data(), slope.data(), size);
  Ranges truth(size, ranges.arithmetic);
  for_each_lane(size, [to = truth.low.data(), a = slope.data(), b = dy.data()](std::size_t i) { to[i] = a[i] * b[i]; });

  if (leeway == Leeway::none || has_exact_gradient(function.kind)) {
    copy_ranges(truth, ranges);
    ranges.round_to(arithmetic);
    ranges.zero_signs = ZeroSigns::equal;
  } else {
    Ranges nearby(size, ranges.arithmetic);
    find_nearby_image(curve, ranges, nearby);
    multiply_slopes(nearby, dy, curve.bound.ulps, output);
    for_each_lane(size, [to = ranges.low.data(), factors = dy.data()](std::size_t i) {
      to[i] = (1 + std::fabs(to[i])) * factors[i];
    });
    add_error(nearby, curve.bound, leeway, ranges.low.data(), ranges);
    if (is_narrower_than_f32(output)) add_neighbours(truth, output, ranges);
  }
  if (leeway == Leeway::none) return;
  leave_open_powers(function, x, ranges);
  if (!has_branching_slope(function)) return;
  // Where the slope is 0, a kernel may pick 0 or multiply by it.
  for_each_lane(size, [ends = ranges.update(), from = x.data(), a = slope.data(), b = dy.data()](std::size_t i) {
    const bool is_open = std::isnan(from[i]) | ((a[i] == 0) & !(std::fabs(b[i]) < infinity));
    ends.set(i, choose(is_open, anything, ends.get(i)));
  });
}

}  // namespace benchjit::reference
