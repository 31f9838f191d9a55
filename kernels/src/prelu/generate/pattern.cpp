// The code for a Pattern: each step unrolled whole, with the lanes' slots known while generating.
#include <algorithm>

#include "benchjit/emit/operations.hpp"
#include "prelu/generate/routines.hpp"
#include "prelu/generate/slots.hpp"
#include "prelu/plan/budget.hpp"

namespace benchjit::prelu {

using namespace emit;

namespace {

// Calls `visit` with each block of the first `count` elements of a step, and the numbers of its vectors.
template <class Visit>
void each_block(const Pattern& pattern, int lanes, int count, const Visit& visit) {
  for (int first = 0; first < count; first += pattern.parts * lanes) {
    const int size = std::min(pattern.parts * lanes, count - first);
    const auto slots =
        std::span(pattern.slots).subspan(static_cast<std::size_t>(first), static_cast<std::size_t>(size));
    visit(SourceBlock{first, size, slots}, first / lanes, static_cast<int>(divide_up(first + size, lanes)));
  }
}

SlotMap map_of(Formula& formula, const Pattern& pattern, int elements) {
  return {formula, std::span(pattern.slots).first(static_cast<std::size_t>(elements))};
}

void emit_step(Formula& formula, const SumTable* table, const Pattern& pattern, int count) {
  const Arithmetic& arithmetic = formula.arithmetic();
  SlotMap map = map_of(formula, pattern, count);
  each_block(pattern, arithmetic.lanes(), count, [&](SourceBlock block, int first_vector, int end_vector) {
    std::vector<Vec> slopes;
    std::vector<Vec> sums;
    for (int vector = first_vector; vector < end_vector; ++vector) slopes.push_back(map.gather(vector));
    while (arithmetic.backward() && sums.size() < slopes.size()) {
      sums.push_back(zeros(formula.generator(), arithmetic.shape));
    }
    for (std::int64_t run = 0; run < pattern.fused.count; ++run, block.offset += pattern.fused.stride.a) {
      formula.compute(block, slopes, sums);
    }
    slopes.clear();
    for (int vector = first_vector; Vec & sum : sums) map.scatter(vector++, std::move(sum), *table);
  });
}

void emit_chained_runs(Formula& formula, const SumTable& table, const Sweep& sweep, const Pattern& pattern) {
  Walker& walker = formula.walker();
  Generator& g = formula.generator();
  const Arithmetic& arithmetic = formula.arithmetic();
  const SumTable recent(walker,
                        {Summation::add, {Buffer::slab, arithmetic.sums.recent_byte_offset, arithmetic.shape.type}});
  const Gpr first_slot = g.gpr();
  const Gpr runs_left = g.gpr();
  g.mov(first_slot, walker.b());
  g.mov(runs_left, static_cast<std::uint64_t>(pattern.chained.count));
  Xbyak::Label run;
  g.L(run);
  walker.steps(sweep, walker.last(), [&](int count) { emit_step(formula, &recent, pattern, count); });
  g.advance(walker.last(), pattern.chained.stride.a);
  walker.rewind(sweep);
  g.mov(walker.b(), first_slot);
  g.dec(runs_left);
  g.jnz(run);
  walker.steps(sweep, walker.last(), [&](int count) { map_of(formula, pattern, count).pour(recent, table); });
}

// Slopes and sums stay in registers, which the vectors of a step use in rotation.
void emit_resident_run(Formula& formula, const SumTable* table, const Sweep& sweep, const Pattern& pattern) {
  const Arithmetic& arithmetic = formula.arithmetic();
  Walker& walker = formula.walker();
  Generator& g = formula.generator();
  SlotMap map = map_of(formula, pattern, pattern.resident_vectors * arithmetic.lanes());
  std::vector<Vec> slopes;
  std::vector<Vec> sums;
  slopes.reserve(static_cast<std::size_t>(map.vectors()));
  for (int vector = 0; vector < map.vectors(); ++vector) slopes.push_back(map.gather(vector));

  const auto step = [&](int count) {
    each_block(pattern, arithmetic.lanes(), count, [&](const SourceBlock& block, int first_vector, int end_vector) {
      const auto in_rotation = [&](const std::vector<Vec>& all) {
        std::vector<Vec> chosen;
        for (int vector = first_vector; vector < end_vector && !all.empty(); ++vector) {
          chosen.push_back(all[static_cast<std::size_t>(vector) % all.size()]);
        }
        return chosen;
      };
      formula.compute(block, in_rotation(slopes), in_rotation(sums));
    });
  };
  if (!arithmetic.backward()) return walker.steps(sweep, walker.last(), step);

  Xbyak::Label span;
  g.L(span);
  for (int index = 0; index < accumulators(pattern); ++index) sums.push_back(zeros(g, arithmetic.shape));
  const Gpr stop = g.gpr();
  g.lea(stop,
        g.ptr[walker.a() + static_cast<std::size_t>(accumulator_span(accumulators(pattern), arithmetic) - sweep.step)]);
  g.cmp(stop, walker.last());
  g.cmovg(stop, walker.last());
  walker.steps(sweep, stop, step);
  if (map.vectors() == 1) sums = {add(std::move(sums.front()), sums.back())};
  for (int vector = 0; Vec & sum : sums) map.scatter(vector++, std::move(sum), *table);
  g.cmp(walker.a(), walker.last());
  g.jle(span);
}

}  // namespace

void emit_compute(Formula& formula, const SumTable* table, const Sweep& sweep, const Pattern& pattern) {
  Walker& walker = formula.walker();
  if (pattern.resident_vectors != 0) {
    walker.each_run(sweep, [&] { emit_resident_run(formula, table, sweep, pattern); });
  } else if (pattern.chained.count > 1) {
    walker.each_run(sweep, [&] { emit_chained_runs(formula, *table, sweep, pattern); });
  } else {
    walker.each_step(sweep, [&](int count) { emit_step(formula, table, pattern, count); });
  }
}

}  // namespace benchjit::prelu
