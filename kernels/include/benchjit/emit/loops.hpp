// A loop over a count of elements that is known only at run time.
#pragma once

#include <functional>

#include "benchjit/emit/generator.hpp"

namespace benchjit::emit {

// Calls `step(index, count)` to emit the work on `count` elements, starting at the one in `index`. The first call is
// the body of a loop over whole vectors of `lanes`, which is a power of two. The tail gets one more call for each
// smaller power of two, whose code runs if the tail's length has that bit. So no mask is needed, and no element is
// visited twice. A step may change the flags, but not `index` or `elements`.
void for_each_vector(Generator& generator, const Xbyak::Reg64& elements, int lanes,
                     const std::function<void(const Gpr& index, int count)>& step);

}  // namespace benchjit::emit
