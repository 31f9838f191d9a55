#include "engine/plan/budget.hpp"

#include <algorithm>

#include "engine/plan/axes.hpp"

namespace benchjit::engine {

// The chunk in which a row ends blends each slotted input with the next row's, and keeps its terms apart.
int registers_around(const Rows& rows, const Fit& fit) {
  const int held = fit.holds ? fit.slotted_inputs * rows.parts : 0;
  return held + std::min(fit.slotted_inputs, 1) + (fit.has_total ? rows.accumulators + rows.parts : 0);
}

int registers_around(const Pattern& pattern, const Fit& fit) {
  if (pattern.resident_vectors != 0) {
    return fit.slotted_inputs * (pattern.resident_vectors - 1) + (fit.has_total ? pattern.accumulators + 1 : 0);
  }
  constexpr int unfinished_totals = 4;
  const int gathering = fit.holds ? fit.slotted_inputs * (pattern.parts - 1) : std::min(fit.slotted_inputs, 1);
  return gathering + (fit.has_total ? pattern.parts + unfinished_totals : std::min(fit.slotted_inputs, 1));
}

int most_registers_around(const Fit& fit) {
  return std::max(registers_around(Rows{fit.parts, 0, 0, fit.accumulators, 1}, fit),
                  registers_around(Pattern{fit.parts, {}}, fit));
}

int hoisted_constants(const Machine& machine, int registers_taken) {
  return std::max(machine.registers() - registers_taken, 0);
}

bool is_chained(const Routine& routine) {
  const auto* pattern = std::get_if<Pattern>(&routine.work);
  return pattern != nullptr && pattern->chained.count > 1;
}

std::int64_t visits_per_slot(const Routine& routine, const Fit& fit) {
  const Walk& walk = routine.walk;
  std::int64_t visits = 1;
  for (const Loop& loop : walk.loops) visits *= broadcasts(loop) ? loop.count : 1;
  if (const auto* rows = std::get_if<Rows>(&routine.work)) {
    const std::int64_t cycles = rows->cycle == 0 ? 1 : walk.length / (rows->cycle * rows->row_length);
    return visits * cycles * (rows->row_length / accumulator_span(rows->accumulators, fit) + 2);
  }
  const auto& pattern = std::get<Pattern>(routine.work);
  if (pattern.resident_vectors != 0) {
    const std::int64_t stretches_per_visit = accumulator_span(pattern.accumulators, fit) / walk.stretch;
    return visits * (walk.length / (stretches_per_visit * walk.stretch) + 2);
  }
  return visits * (walk.following.b == 0 ? divide_up(walk.length, walk.stretch) : 1);
}

}  // namespace benchjit::engine
