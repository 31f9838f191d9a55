// Chooses how a Rowwise routine takes its rows: whether the lanes run along or across them, and how many make a batch.
#pragma once

#include <cstdint>
#include <optional>

#include "engine/plan/plan.hpp"

namespace benchjit::engine {

// What the steps do with the elements of their rows.
struct RowWork {
  std::int64_t elements = 0;  // With padding.
  int passes = 0;             // Steps that walk the elements.
  int most_row_totals = 0;    // In one step.
  bool has_column_totals = false;
  int dense_operands = 0;  // Not counting temporaries.
  std::int64_t bytes = 0;  // The element sizes of all dense operands, added up.
  int temporaries = 0;     // Dense ones, which take room in the slab.

  // Each pass costs about as much as moving an f32 in and out.
  std::int64_t effort() const { return elements * usual_element_cost * passes; }
};

// Whether a Rowwise routine is worth running on rows with this geometry, without copying them first.
bool suits(const RowGeometry& geometry, const RowWork& work, int lanes, const Machine& machine);

struct Batching {
  Rowwise::Lanes lanes;
  bool turns;  // Each batch is transposed.
  std::int64_t rows;
  int shares;
  bool uses_hosts = false;  // Keep a temporary in its Operand::host if their types agree.
};

// Empty if it is better to run each step over the whole tensor before the next.
std::optional<Batching> choose_batching(const RowGeometry& geometry, const RowWork& work, int lanes,
                                        const Machine& machine);

}  // namespace benchjit::engine
