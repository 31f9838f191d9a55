// Layer normalization over the last dimension, and its gradients.
#pragma once

#include <memory>
#include <optional>

#include "reference/core/chain.hpp"
#include "reference/core/oracle.hpp"

namespace benchjit::reference {

// What both directions have. Every tensor is of the source's rank.
struct LnormOperands {
  Operand src;
  std::optional<Operand> mean{};
  std::optional<Operand> variance{};
  std::optional<Operand> scale{};
  bool has_given_statistics = false;  // Otherwise they are the row's own: written forward, and read backward.
  bool is_rms = false;                // The mean is taken to be 0.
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
