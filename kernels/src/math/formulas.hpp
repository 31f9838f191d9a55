// The activations that functions.hpp doesn't offer, and the slopes (derivatives) that need more than algebra. Lanes are
// f32.
#pragma once

#include "math/forms.hpp"

namespace benchjit::math {

Group elu(const Group& x, double alpha, Accuracy accuracy);
Group gelu_erf(const Group& x, Accuracy accuracy);
Group gelu_tanh(const Group& x, Accuracy accuracy);
Group mish(const Group& x, Accuracy accuracy);
Group soft_relu(const Group& x, double alpha, Accuracy accuracy);
Group swish(const Group& x, double alpha, Accuracy accuracy);
// logistic(alpha * x), which is the slope of soft_relu.
Group scaled_logistic(Group x, double alpha, Accuracy accuracy);

Group elu_slope(const Group& x, double alpha, Accuracy accuracy);
Group gelu_erf_slope(const Group& x, Accuracy accuracy);
// The slope of rate * logistic(rate * x). A rate of 1 gives logistic's slope, and 2 gives tanh's.
Group logistic_slope(const Group& x, double rate, Accuracy accuracy);

// These slopes are sums whose terms cancel near a zero, so they are always computed at full accuracy.
Group gelu_tanh_slope(const Group& x);
Group mish_slope(Group x);
Group swish_slope(const Group& x, double alpha);

// The activations made of straight lines, and their gradients, take lanes of f64 too.
Group relu(Group x, double alpha);
Group linear(Group x, double alpha, double beta);
Group hardsigmoid(Group x, double alpha, double beta);
Group hardswish(Group x, double alpha, double beta);

Group abs_gradient(const Group& x, Group diff_dst);
Group relu_gradient(const Group& x, Group diff_dst, double alpha);
// `diff_dst` where x > low and `comparison` holds between x and `high`, and zero elsewhere.
Group gradient_between(const Group& x, Group diff_dst, double low, Comparison comparison, double high);
Group hardsigmoid_gradient(const Group& x, Group diff_dst, double alpha, double beta);
Group hardswish_gradient(const Group& x, Group diff_dst, double alpha, double beta);

}  // namespace benchjit::math
