// The results that a function of one element may give.
#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <vector>

#include "reference/core/functions.hpp"
#include "reference/core/ranges.hpp"

namespace benchjit::reference {

// benchdnn's tolerance for its less accurate functions, and what it forgives where their terms cancel.
inline constexpr double loose_share = 4e-5;
inline constexpr double loose_floor = 4e-6;

// A result must be within `ulps` of the true value at some input that is within `input_ulps` of x. If `ulps` is 0, it
// must be the true value rounded.
struct FunctionBound {
  double ulps = 0;
  double input_ulps = 0;
  bool is_f32 = false;  // The function is computed in f32, even if the other steps use f64.
};

FunctionBound bound_of(const Function& function);

// A function or a derivative of one element, with what is needed to bound it.
struct Curve {
  std::function<void(const double* x, double* y, std::size_t count)> values;  // `y` may be `x`.
  FunctionBound bound;
  std::vector<double> turning_points{};
  bool has_limit_at_minus_infinity = true;
  bool only_compares = false;      // A derivative that is chosen by comparing x, or doesn't depend on it.
  std::optional<Function> line{};  // Set for a sloping `linear`, for which the screen has a shorter way.

  double at(double x) const {
    values(&x, &x, 1);
    return x;
  }
};

Curve value_curve(const Function& function);
Curve slope_curve(const Function& function);

inline bool is_narrower_than_f32(std::optional<Type> type) { return type && bytes_of(*type) < sizeof(float); }

// f(x). `output` is the type that it is then rounded to, if nothing comes between.
Bounded function_result(const Curve& curve, Bounded x, Arithmetic arithmetic, Rule rule, std::optional<Type> output);

// dy * f'(x).
Bounded gradient_result(const Curve& slope, double x, double dy, Arithmetic arithmetic, Rule rule, Type output);

}  // namespace benchjit::reference
