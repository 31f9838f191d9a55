// The activations that aren't public functions, and the slopes of all that need more than algebra. Lanes are f32.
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
// Of rate * logistic(rate * x), for a rate of 1, or of 2 for tanh.
Group logistic_slope(const Group& x, double rate, Accuracy accuracy);

// These are sums that cancel where the slope crosses zero, so they have no cheaper forms.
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
// `diff_dst` where x is above `low` and compares so with `high`, and zero elsewhere.
Group gradient_between(const Group& x, Group diff_dst, double low, Comparison comparison, double high);
Group hardsigmoid_gradient(const Group& x, Group diff_dst, double alpha, double beta);
Group hardswish_gradient(const Group& x, Group diff_dst, double alpha, double beta);

}  // namespace benchjit::math
