// benchdnn's eltwise algorithms and their gradients, on groups of f32 or f64. `clip`, and `relu` with an alpha of 0,
// also take s32.
#pragma once

#include "benchjit/algorithms.hpp"
#include "benchjit/data_type.hpp"
#include "benchjit/emit/group.hpp"

namespace benchjit::math {

// `result` is the type that the caller will round the value to, with no arithmetic in between. A narrow type may get a
// cheaper approximation, so pass the lanes' own type for full accuracy. The operands' registers are overwritten only if
// no other handle names them.
emit::Group activate(const EltwiseFunction& function, emit::Group x, DataType result);

// diff_dst times the derivative. For a `_dst` form, `x` is the forward result.
emit::Group activation_gradient(const EltwiseFunction& function, emit::Group x, emit::Group diff_dst, DataType result);

}  // namespace benchjit::math
