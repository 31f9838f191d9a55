// Brings src into the form that the tiles read: rows along K, converted, padded or quantized.
#pragma once

#include "matmul/method.hpp"
#include "matmul/staging.hpp"

namespace benchjit::matmul {

struct Sources {
  Placed given;  // With no blocks.
  Grid rows;
  Grid scales{};  // These two are of a quantized source, by row and group.
  Grid sums{};
};

Sources stage_sources(const MatmulDesc& desc, const Method& method, Staging& staging);

// The sum of each row, as s32.
Placed stage_row_sums(const Sources& sources, Staging& staging);

// Whether the staged rows have had the source's scales applied. They have had its zero points, unless they are
// integers.
bool applies_source_scales(const MatmulDesc& desc);

}  // namespace benchjit::matmul
