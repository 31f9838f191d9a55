// The eltwise and binary algorithms, which serve both as operations and as post-ops. The names are benchdnn's.
#pragma once

#include <cmath>
#include <cstdint>

namespace benchjit {

// Forward, a `_dst` form is the same as the plain one. Backward, it reads the forward result in place of the source.
enum class EltwiseAlgorithm : std::uint8_t {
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
  clip_v2_dst,
  elu_dst,
  exp_dst,
  logistic_dst,
  relu_dst,
  sqrt_dst,
  tanh_dst,
};

constexpr bool reads_dst_backward(EltwiseAlgorithm algorithm) { return algorithm >= EltwiseAlgorithm::clip_v2_dst; }

struct EltwiseFunction {
  EltwiseAlgorithm algorithm = EltwiseAlgorithm::relu;
  float alpha = 0;
  float beta = 0;

  bool operator==(const EltwiseFunction&) const = default;
};

// False if the function computes with an alpha or a beta that isn't finite. A clip only compares with its bounds, so
// those may be infinite.
inline bool has_finite_coefficients(const EltwiseFunction& function) {
  using enum EltwiseAlgorithm;
  switch (function.algorithm) {
    case elu:
    case elu_dst:
    case relu:
    case relu_dst:
    case soft_relu:
    case swish: return std::isfinite(function.alpha);
    case hardsigmoid:
    case hardswish:
    case linear:
    case pow: return std::isfinite(function.alpha) && std::isfinite(function.beta);
    default: return true;
  }
}

// A comparison gives 1 or 0. `select` gives the first operand where its condition isn't 0, and the second elsewhere.
enum class BinaryAlgorithm : std::uint8_t { add, sub, mul, div, min, max, ge, gt, le, lt, eq, ne, select };

}  // namespace benchjit
