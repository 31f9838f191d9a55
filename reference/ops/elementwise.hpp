// Operations in which each result comes from the elements at its own index: eltwise, binary and reorder.
#pragma once

#include <memory>

#include "reference/core/chain.hpp"
#include "reference/core/oracle.hpp"

namespace benchjit::reference {

// dst is src taken through the chain, whose first step is the operation, if it isn't a reorder.
std::unique_ptr<Oracle> elementwise_oracle(Operand src, const Chain& chain, Operand dst, Arithmetic arithmetic);

// diff_src = diff_dst * f'(x).
std::unique_ptr<Oracle> gradient_oracle(const Function& function, Operand x, Operand diff_dst, Operand diff_src);

}  // namespace benchjit::reference
