// Brings src into the form that the tiles read: rows along K, converted or quantized.
#pragma once

#include "matmul/method.hpp"
#include "matmul/staging.hpp"

namespace benchjit::matmul {

struct Sources {
  Placed given;  // The caller's src, or a plain copy if its layout is blocked.
  Placed rows;   // What the tiles read or, unless `feed` is whole, what each block is copied from.
  SourceFeed feed = SourceFeed::whole;
  Grid scales{};  // For Method::scales_sums: each row's scale and sum for each group along K.
  Grid sums{};
};

Sources stage_sources(const MatmulDesc& desc, const Method& method, Staging& staging);

// Adds the step that copies rows into the type and the order that the tiles read.
void add_source_step(Errand& errand, const Method& method, engine::OperandId from, engine::OperandId to);

// The sum of each row, as s32.
Placed stage_row_sums(const Sources& sources, Staging& staging);

}  // namespace benchjit::matmul
