// The code of each kind of routine.
#pragma once

#include "prelu/generate/formula.hpp"
#include "prelu/generate/sum_table.hpp"
#include "prelu/plan/plan.hpp"
#include "sweep/walker.hpp"

namespace benchjit::prelu {

// Forward, there is no table.
void emit_compute(Formula& formula, const SumTable* table, const Sweep& sweep, const Rows& rows);
void emit_compute(Formula& formula, const SumTable* table, const Sweep& sweep, const Pattern& pattern);

void emit_move(Walker& walker, const Arithmetic& arithmetic, const Sweep& sweep, const Copy& copy);
void emit_move(Walker& walker, const Arithmetic& arithmetic, const Sweep& sweep, const Transpose& transpose);
void emit_move(Walker& walker, const Arithmetic& arithmetic, const Sweep& sweep, const Clear& clear);

}  // namespace benchjit::prelu
