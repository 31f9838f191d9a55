// Layer normalization over the last dimension, and its gradients.
#pragma once

#include <memory>
#include <optional>

#include "reference/core/chain.hpp"
#include "reference/core/oracle.hpp"

namespace benchjit::reference {

// The operands of both the forward and the backward operation. Every tensor has the source's rank.
struct LnormOperands {
  Operand src;
  std::optional<Operand> mean{};
  std::optional<Operand> variance{};
  std::optional<Operand> scale{};
  // If false, the statistics are each row's own, which the forward operation writes and the backward one reads.
  bool has_given_statistics = false;
  bool is_rms = false;  // The mean is taken to be 0.
  double eps = 0;
};

struct LnormGradients {
  Operand diff_dst;
  Operand diff_src;
  std::optional<Operand> diff_scale{};
  std::optional<Operand> diff_shift{};
};

// The whole chain, its `src` included, applies to the result.
std::unique_ptr<Oracle> lnorm_oracle(LnormOperands operands, std::optional<Operand> shift, const Chain& chain,
                                     Operand dst);

std::unique_ptr<Oracle> lnorm_gradient_oracle(LnormOperands operands, LnormGradients gradients);

}  // namespace benchjit::reference
