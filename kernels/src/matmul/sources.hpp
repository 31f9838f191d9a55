// Brings src into the form that the tiles read: rows along K, converted or quantized.
#pragma once

#include "matmul/method.hpp"
#include "matmul/staging.hpp"

namespace benchjit::matmul {

struct Sources {
  Placed given;  // The caller's src, or a plain copy if its layout is blocked.
  Grid rows;
  Grid scales{};  // For Method::scales_sums: each row's scale and sum for each group along K.
  Grid sums{};
};

Sources stage_sources(const MatmulDesc& desc, const Method& method, Staging& staging);

// The sum of each row, as s32.
Placed stage_row_sums(const Sources& sources, Staging& staging);

}  // namespace benchjit::matmul
