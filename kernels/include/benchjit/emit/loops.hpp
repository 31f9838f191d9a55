// A loop over a count of elements that is known only at run time.
#pragma once

#include <functional>

#include "benchjit/emit/generator.hpp"

namespace benchjit::emit {

// Calls `step(index, count)` to emit the work on `count` elements from the one in `index`: once for a loop over whole
// vectors of `lanes`, a power of two, and once for each smaller power of two, which runs if the tail has that bit. No
// mask is needed, and no element is visited twice. A step may change the flags, but neither of the two registers.
void for_each_vector(Generator& generator, const Xbyak::Reg64& elements, int lanes,
                     const std::function<void(const Gpr& index, int count)>& step);

}  // namespace benchjit::emit
