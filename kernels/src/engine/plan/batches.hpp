// Chooses how a Rowwise routine takes its rows: which way round in the lanes, and how many at a time.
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
  int dense_operands = 0;  // That aren't temporaries.
  std::int64_t bytes = 0;  // For each element, of all dense operands.
  int temporaries = 0;     // Dense ones, which take room in the slab.
};

// Whether rows that lie so are worth taking as they lie.
bool suits(const RowGeometry& geometry, const RowWork& work, int lanes);

struct Batching {
  Rowwise::Lanes lanes;
  bool turns;  // Each batch is transposed.
  std::int64_t rows;
  int shares;
  bool uses_hosts = false;  // Temporaries are kept in their hosts where the types agree.
};

// Empty if the steps are better taken one at a time.
std::optional<Batching> choose_batching(const RowGeometry& geometry, const RowWork& work, int lanes,
                                        const Machine& machine);

}  // namespace benchjit::engine
