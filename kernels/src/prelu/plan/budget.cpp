#include "prelu/plan/budget.hpp"

#include <algorithm>

namespace benchjit::prelu {
namespace {

// The registers that computing one block takes, with the longest conversion of its type.
int block_registers(int parts, const Arithmetic& arithmetic) {
  return parts + (arithmetic.backward() ? 4 : 3) + (arithmetic.stored == DataType::f16 ? 1 : 0);
}

int pattern_registers(const Pattern& pattern, const Arithmetic& arithmetic) {
  const int block = block_registers(pattern.parts, arithmetic);
  if (pattern.resident_vectors != 0) {
    return block + pattern.resident_vectors + (arithmetic.backward() ? accumulators(pattern) + 1 : 0);
  }
  constexpr int unfinished_sums = 4;
  return block + pattern.parts + (arithmetic.backward() ? pattern.parts + unfinished_sums : 1);
}

}  // namespace

bool is_chained(const Routine& routine) {
  const auto* pattern = std::get_if<Pattern>(&routine.work);
  return pattern != nullptr && pattern->chained.count > 1;
}

std::int64_t visits_per_slot(const Routine& routine, const Arithmetic& arithmetic) {
  const Sweep& sweep = routine.sweep;
  std::int64_t visits = 1;
  for (const Loop& loop : sweep.loops) visits *= broadcasts(loop) ? loop.count : 1;
  if (const auto* rows = std::get_if<Rows>(&routine.work)) {
    const std::int64_t cycles = rows->cycle == 0 ? 1 : sweep.length / (rows->cycle * rows->row_length);
    return visits * cycles * (rows->row_length / accumulator_span(accumulators(*rows, arithmetic), arithmetic) + 2);
  }
  const auto& pattern = std::get<Pattern>(routine.work);
  if (pattern.resident_vectors != 0) {
    const std::int64_t steps_per_visit = accumulator_span(accumulators(pattern), arithmetic) / sweep.step;
    return visits * (sweep.length / (steps_per_visit * sweep.step) + 2);
  }
  return visits * (sweep.b_per_step == 0 ? divide_up(sweep.length, sweep.step) : 1);
}

int spare_registers(const Routine& routine, const Arithmetic& arithmetic, Isa isa) {
  const auto* rows = std::get_if<Rows>(&routine.work);
  if (rows == nullptr) {
    return info(isa).vector_registers - pattern_registers(std::get<Pattern>(routine.work), arithmetic);
  }
  const int slopes = 2 + rows->parts;
  const int sums = arithmetic.backward() ? accumulators(*rows, arithmetic) + rows->parts : 0;
  return info(isa).vector_registers - block_registers(rows->parts, arithmetic) - slopes - sums;
}

// Short rows overlap one another in the CPU without help.
int accumulators(const Rows& rows, const Arithmetic& arithmetic) {
  return rows.row_length >= 8L * arithmetic.lanes() ? 2 : 1;
}

int accumulators(const Pattern& pattern) { return std::max(2, pattern.resident_vectors); }

}  // namespace benchjit::prelu
