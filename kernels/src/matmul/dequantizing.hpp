// Takes the zero points and scales off an input of a product, ahead of the tiles.
#pragma once

#include "matmul/staging.hpp"

namespace benchjit::matmul {

// Writes (x - zero point) * scale at `to` as f32, with each line along K consecutive. `input` is Arg::src or
// Arg::weights, and `given` has its elements. Scales that don't vary along K are left for Finishing.
Placed dequantize(const MatmulDesc& desc, Arg input, Placed given, Place to, Staging& staging);

}  // namespace benchjit::matmul
