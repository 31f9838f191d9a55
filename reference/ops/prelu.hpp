// PReLU and its gradients.
#pragma once

#include <memory>
#include <optional>

#include "reference/core/oracle.hpp"

namespace benchjit::reference {

// result = x > 0 ? carried : w * carried. Forward, `carried` is the source itself; backward, it is diff_dst.
struct PreluOperands {
  Operand src;
  Operand weights;
  Operand carried;
  Operand result;
  std::optional<Operand> diff_weights{};  // The sums of x > 0 ? 0 : x * carried.
};

std::unique_ptr<Oracle> prelu_oracle(PreluOperands operands);

}  // namespace benchjit::reference
