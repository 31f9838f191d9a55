// Emits one step of a Rowwise routine, for one batch of rows.
#pragma once

#include "engine/core/walker.hpp"
#include "engine/plan/plan.hpp"

namespace benchjit::engine {

struct Batch {
  const Rowwise& rowwise;
  const Walk& walk;
  const emit::StackArea& local_rows;
  int rows;
  int stream_alignment;
};

void emit_rowwise_step(Walker& walker, const Batch& batch, const RowwiseStep& step);

}  // namespace benchjit::engine
