// The results that a function of one element may give.
#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <vector>

#include "reference/core/functions.hpp"
#include "reference/core/ranges.hpp"

namespace benchjit::reference {

// Within `ulps` of the true value at some input within `input_ulps` of x. With no `ulps`, the true value rounded.
struct FunctionBound {
  double ulps = 0;
  double input_ulps = 0;
  bool is_f32 = false;  // Even under f64 arithmetic.
};

FunctionBound bound_of(const Function& function);

// Any function, as its bound needs to know it.
struct Curve {
  std::function<void(const double* x, double* y, std::size_t count)> values;  // `y` may be `x`.
  FunctionBound bound;
  std::vector<double> turning_points{};
};

Curve value_curve(const Function& function);
Curve slope_curve(const Function& function);

// Replaces each range of inputs by that of the results. `output` is the type that they are then rounded to, if nothing
// comes between.
void apply_curve(Ranges& ranges, const Curve& curve, Leeway leeway, std::optional<Type> output);
void apply_function(Ranges& ranges, const Function& function, Leeway leeway, std::optional<Type> output);

// Replaces points, the inputs x, by the ranges of dy * f'(x).
void apply_gradient(Ranges& ranges, const Values& dy, const Function& function, Leeway leeway, Type output);

}  // namespace benchjit::reference
