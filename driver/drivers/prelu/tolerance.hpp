// Which PReLU results are right, where more than one is.
#pragma once

#include <cstdint>

#include "driver/model/settings.hpp"
#include "reference/core/numbers.hpp"
#include "reference/ops/prelu.hpp"

namespace benchjit::driver {

bool accepts_element(const reference::Number& expected, const reference::Number& got, Strictness strictness);

bool accepts_padding(const reference::Number& got, Strictness strictness);

struct GradientRule {
  reference::Type src_type;
  Strictness strictness;
  bool exact_sums;
  std::int64_t terms;  // In each sum.
};

bool accepts_gradient(const reference::Sum& sum, const reference::Number& got, const GradientRule& rule);

}  // namespace benchjit::driver
