// Chooses how a Rowwise routine takes its rows: in which layout, which way round in the lanes, and how many at a time.
#pragma once

#include <cstdint>
#include <optional>

#include "engine/plan/geometry.hpp"
#include "engine/plan/plan.hpp"

namespace benchjit::engine {

// What the steps do with the elements of their rows.
struct RowWork {
  int passes = 0;           // Steps that walk the elements.
  int most_row_totals = 0;  // In one step.
  bool has_column_totals = false;
  int dense_operands = 0;  // That aren't temporaries.
  std::int64_t bytes = 0;  // For each element, of all dense operands.
};

struct Batching {
  TensorDesc walked;  // The layout that every dense operand must have.
  Dims row_dims;
  RowGeometry geometry;
  Rowwise::Lanes lanes;
  bool turns;  // Each batch is transposed.
  std::int64_t rows;
  int shares;
};

std::optional<Batching> choose_batching(const TensorDesc& own, const Dims& rows, const RowWork& work, int lanes,
                                        const Machine& machine);

}  // namespace benchjit::engine
