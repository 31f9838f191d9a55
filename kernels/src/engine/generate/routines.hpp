// Emits each kind of routine that plan.hpp describes.
#pragma once

#include "engine/generate/evaluator.hpp"
#include "engine/plan/plan.hpp"

namespace benchjit::engine {

void emit_work(const Evaluator& evaluator, const Walk& walk, const Rows& rows);
void emit_work(const Evaluator& evaluator, const Walk& walk, const Pattern& pattern);
void emit_work(const Evaluator& evaluator, const Walk& walk, const LookUp& look_up);
void emit_work(const Evaluator& evaluator, const Walk& walk, const Straight& straight);
void emit_work(const Evaluator& evaluator, const Walk& walk, const Gathering& gathering);
void emit_work(const Evaluator& evaluator, const Walk& walk, const Tiles& tiles);

void emit_fill(Walker& walker, const Walk& walk, const Fill& fill);
void emit_rowwise(Walker& walker, const Walk& walk, const Rowwise& rowwise, int stream_alignment);

struct Batch {
  const Rowwise& rowwise;
  const Walk& walk;
  const emit::StackArea& local_rows;
  int rows;
  int stream_alignment;
  bool prefetches_next = false;
};

// One step of a Rowwise routine, for one batch of rows.
void emit_rowwise_step(Walker& walker, const Batch& batch, const RowwiseStep& step);

}  // namespace benchjit::engine
