#include "benchjit/math/activations.hpp"

#include <stdexcept>

#include "benchjit/emit/convert.hpp"
#include "benchjit/math/functions.hpp"
#include "math/formulas.hpp"

namespace benchjit::math {
namespace {

using Algorithm = EltwiseAlgorithm;

// Applies a formula that needs f32 lanes. Lanes of f64 are converted to f32 and back.
Group in_f32(Group x, const std::function<Group(Group x)>& formula) {
  if (x.type() == DataType::f32) return formula(std::move(x));
  const VecShape shape = x.parts()[0].shape();
  Group singles = map_parts(std::move(x), [](Vec part, std::size_t) { return to_f32(std::move(part)); });
  return map_parts(formula(std::move(singles)), [&](Vec part, std::size_t) { return to_f64(std::move(part), shape); });
}

Group transcendental(const EltwiseFunction& function, Group given, DataType result) {
  Group x = std::move(given);
  const Accuracy accuracy = accuracy_for(result);
  switch (function.algorithm) {
    case Algorithm::elu:
    case Algorithm::elu_dst: return elu(x, function.alpha, accuracy);
    case Algorithm::exp:
    case Algorithm::exp_dst: return exp(std::move(x), result);
    case Algorithm::gelu_erf: return gelu_erf(x, accuracy);
    case Algorithm::gelu_tanh: return gelu_tanh(x, accuracy);
    case Algorithm::log: return log(std::move(x), result);
    case Algorithm::logistic:
    case Algorithm::logistic_dst: return logistic(std::move(x), result);
    case Algorithm::mish: return mish(x, accuracy);
    case Algorithm::pow: return pow(std::move(x), function.beta, function.alpha, result);
    case Algorithm::soft_relu: return soft_relu(x, function.alpha, accuracy);
    case Algorithm::swish: return swish(x, function.alpha, accuracy);
    case Algorithm::tanh:
    case Algorithm::tanh_dst: return tanh(std::move(x), result);
    default: throw std::logic_error("there is no such eltwise algorithm");
  }
}

Group transcendental_slope(const EltwiseFunction& function, Group given, DataType result) {
  Group x = std::move(given);
  const Accuracy accuracy = accuracy_for(result);
  const double alpha = function.alpha;
  const double beta = function.beta;
  switch (function.algorithm) {
    case Algorithm::elu: return elu_slope(x, alpha, accuracy);
    case Algorithm::exp: return exp(std::move(x), result);
    case Algorithm::gelu_erf: return gelu_erf_slope(x, accuracy);
    case Algorithm::gelu_tanh: return gelu_tanh_slope(x);
    case Algorithm::log: return reciprocal(std::move(x), accuracy, Divisors::any);
    case Algorithm::logistic: return logistic_slope(x, 1, accuracy);
    case Algorithm::mish: return mish_slope(std::move(x));
    case Algorithm::pow: return pow(std::move(x), beta == 0 ? 0 : beta - 1, alpha * beta, result);
    case Algorithm::soft_relu: return scaled_logistic(std::move(x), alpha, accuracy);
    case Algorithm::swish: return swish_slope(x, alpha);
    case Algorithm::tanh: return logistic_slope(x, 2, accuracy);
    default: throw std::logic_error("this eltwise algorithm has no gradient");
  }
}

Group twice(Group x) {
  const Group own = std::move(x);
  return add(own, own);
}

}  // namespace

Group activate(const EltwiseFunction& function, Group x, DataType result) {
  Group own = std::move(x);
  const double alpha = function.alpha;
  const double beta = function.beta;
  switch (function.algorithm) {
    case Algorithm::abs: return abs(std::move(own));
    case Algorithm::clip:
    case Algorithm::clip_v2:
    case Algorithm::clip_v2_dst: return clamp(std::move(own), alpha, beta);
    case Algorithm::hardsigmoid: return hardsigmoid(std::move(own), alpha, beta);
    case Algorithm::hardswish: return hardswish(std::move(own), alpha, beta);
    case Algorithm::linear: return linear(std::move(own), alpha, beta);
    case Algorithm::relu:
    case Algorithm::relu_dst: return relu(std::move(own), alpha);
    case Algorithm::round: return round(std::move(own));
    case Algorithm::sqrt:
    case Algorithm::sqrt_dst: return sqrt(std::move(own));
    case Algorithm::square: return mul(own, own);
    default:
      return in_f32(std::move(own),
                    [&](Group singles) { return transcendental(function, std::move(singles), result); });
  }
}

Group activation_gradient(const EltwiseFunction& function, Group x, Group diff_dst, DataType result) {
  Group at = std::move(x);
  Group dy = std::move(diff_dst);
  const double alpha = function.alpha;
  const double beta = function.beta;
  const auto times_dy = [&](Group slope) { return mul(std::move(slope), std::move(dy)); };
  switch (function.algorithm) {
    case Algorithm::abs: return abs_gradient(at, std::move(dy));
    case Algorithm::clip: return gradient_between(at, std::move(dy), alpha, Comparison::less_equal, beta);
    case Algorithm::clip_v2:
    case Algorithm::clip_v2_dst: return gradient_between(at, std::move(dy), alpha, Comparison::less, beta);
    case Algorithm::hardsigmoid: return hardsigmoid_gradient(at, std::move(dy), alpha, beta);
    case Algorithm::hardswish: return hardswish_gradient(at, std::move(dy), alpha, beta);
    case Algorithm::linear: return times(std::move(dy), alpha);
    case Algorithm::relu:
    case Algorithm::relu_dst: return relu_gradient(at, std::move(dy), alpha);
    case Algorithm::sqrt: return div(std::move(dy), twice(sqrt(std::move(at))));
    case Algorithm::sqrt_dst: return div(std::move(dy), twice(std::move(at)));
    case Algorithm::square: return times_dy(twice(std::move(at)));
    case Algorithm::elu_dst: return times_dy(select(compare(Comparison::greater, at, 0), 1, add(at, alpha)));
    case Algorithm::exp_dst: return times_dy(std::move(at));
    case Algorithm::logistic_dst: return times_dy(mul(sub(1, at), at));
    case Algorithm::tanh_dst: return times_dy(neg_mul_add(at, at, 1));
    default:
      return times_dy(in_f32(
          std::move(at), [&](Group singles) { return transcendental_slope(function, std::move(singles), result); }));
  }
}

}  // namespace benchjit::math
