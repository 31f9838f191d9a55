// Softmax and its logarithm along one axis, and their gradients.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include "reference/core/chain.hpp"
#include "reference/core/oracle.hpp"

namespace benchjit::reference {

enum class SoftmaxKind : std::uint8_t { softmax, logsoftmax, softmax_inf_as_zero };

// The whole chain, its `src` included, applies to the result.
std::unique_ptr<Oracle> softmax_oracle(SoftmaxKind kind, std::size_t axis, Operand src, const Chain& chain,
                                       Operand dst);

std::unique_ptr<Oracle> softmax_gradient_oracle(SoftmaxKind kind, std::size_t axis, Operand dst, Operand diff_dst,
                                                Operand diff_src);

}  // namespace benchjit::reference
