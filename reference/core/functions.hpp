// The true values of the functions of one element, and of their derivatives, in double precision.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace benchjit::reference {

enum class FunctionKind : std::uint8_t {
  abs,
  clip,
  clip_v2,
  elu,
  exp,
  gelu_erf,
  gelu_tanh,
  hardsigmoid,
  hardswish,
  linear,
  log,
  logistic,
  mish,
  pow,
  relu,
  round,
  soft_relu,
  sqrt,
  square,
  swish,
  tanh,
};

struct Function {
  FunctionKind kind;
  double alpha = 0;
  double beta = 0;
  bool slope_from_result = false;  // The derivative is given the function's value, in place of its argument.
};

// `y` may be `x`. At an infinity, these give the limit.
void true_values(const Function& function, const double* x, double* y, std::size_t count);
void true_slopes(const Function& function, const double* x, double* y, std::size_t count);

// Between these, the function only rises or only falls.
std::vector<double> turning_points(const Function& function);

}  // namespace benchjit::reference
