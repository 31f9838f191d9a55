// The activations made of straight lines, and their gradients, on lanes of f32 or f64.
#pragma once

#include "math/forms.hpp"

namespace benchjit::math {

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
