// A loop over a count of elements that is known only at run time.
#pragma once

#include <functional>

#include "benchjit/emit/generator.hpp"

namespace benchjit::emit {

// Emits a loop over `elements` elements, and its tail. `step(index, count)` must emit the work on `count` elements,
// starting at the one whose number is in `index`. It may change the flags, but not `index` or `elements`.
//
// `step` is first called for the loop's body, with a count of `lanes`, which must be a power of two. It is then called
// for each smaller power of two, and that code runs if the tail's length has that bit set. So no mask is needed, and no
// element is visited twice.
void for_each_vector(Generator& generator, const Xbyak::Reg64& elements, int lanes,
                     const std::function<void(const Gpr& index, int count)>& step);

}  // namespace benchjit::emit
