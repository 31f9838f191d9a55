// The code for a Pattern: each stretch unrolled whole, with the lanes' slots known while generating.
#include <algorithm>
#include <map>
#include <optional>

#include "engine/generate/accumulators.hpp"
#include "engine/generate/routines.hpp"
#include "engine/generate/slot_map.hpp"
#include "engine/plan/budget.hpp"

namespace benchjit::engine {

using namespace emit;

namespace {

class PatternEmitter {
 public:
  PatternEmitter(const Evaluator& evaluator, const Walk& walk, const Pattern& pattern)
      : evaluator_(evaluator),
        walker_(evaluator.walker()),
        g_(evaluator.generator()),
        fit_(evaluator.fit()),
        walk_(walk),
        pattern_(pattern) {
    if (const Binding* total = evaluator.total()) table_.emplace(evaluator.pointers(), walker_.b(), *total);
  }

  void emit() {
    if (pattern_.resident_vectors != 0) {
      walker_.each_run(walk_, [&] { resident_run(); });
    } else if (pattern_.chained.count > 1) {
      walker_.each_run(walk_, [&] { chained_runs(); });
    } else {
      walker_.each_stretch(walk_, [&](int count) { stretch(count, table_); });
    }
  }

 private:
  // For each slotted input, some vectors of its values.
  using Held = std::map<const Binding*, std::vector<Vec>>;

  // Calls `visit` with each chunk of the first `count` elements of a stretch, and the numbers of its vectors.
  template <class Visit>
  void each_chunk(int count, const Visit& visit) const {
    const int lanes = fit_.lanes();
    for (int first = 0; first < count; first += pattern_.parts * lanes) {
      const int size = std::min(pattern_.parts * lanes, count - first);
      const auto slots =
          std::span(pattern_.slots).subspan(static_cast<std::size_t>(first), static_cast<std::size_t>(size));
      visit(Extent{first, size, slots}, first / lanes, static_cast<int>(divide_up(first + size, lanes)));
    }
  }

  SlotMap map_of(int elements) const {
    return {evaluator_, std::span(pattern_.slots).first(static_cast<std::size_t>(elements))};
  }

  Held hold(const SlotMap& map, int first_vector, int end_vector) const {
    Held held;
    for (const Binding* input : evaluator_.slotted_inputs()) {
      for (int vector = first_vector; vector < end_vector; ++vector) held[input].push_back(map.gather(*input, vector));
    }
    return held;
  }

  void stretch(int count, const std::optional<TotalTable>& table) const {
    SlotMap map = map_of(count);
    each_chunk(count, [&](Extent extent, int first_vector, int end_vector) {
      Held held = fit_.holds ? hold(map, first_vector, end_vector) : Held{};
      const auto value = [&](const Binding& input, int part) {
        return fit_.holds ? held.at(&input)[static_cast<std::size_t>(part)] : map.gather(input, first_vector + part);
      };
      std::vector<Vec> terms;
      if (table) terms = neutral_accumulators(g_, fit_.shape, table->combine(), end_vector - first_vector);
      for (std::int64_t run = 0; run < pattern_.abreast.count; ++run, extent.offset += pattern_.abreast.stride.a) {
        evaluator_.evaluate(extent, {.value = value, .accumulators = terms});
      }
      held.clear();
      for (int vector = first_vector; Vec & term : terms) map.scatter(vector++, std::move(term), *table);
    });
  }

  void chained_runs() const {
    const Gpr first_slot = g_.gpr();
    g_.mov(first_slot, walker_.b());
    repeat(g_, pattern_.chained.count, [&](const Gpr*) {
      walker_.stretches(walk_, walker_.last(), [&](int count) { stretch(count, table_->recent()); });
      g_.advance(walker_.last(), pattern_.chained.stride.a);
      walker_.rewind(walk_);
      g_.mov(walker_.b(), first_slot);
    });
    walker_.stretches(walk_, walker_.last(), [&](int count) { map_of(count).pour(*table_); });
  }

  // Slotted inputs and totals stay in registers, which the vectors of a stretch use in rotation.
  void resident_run() const {
    SlotMap map = map_of(pattern_.resident_vectors * fit_.lanes());
    const Held held = hold(map, 0, map.vectors());
    std::vector<Vec> accumulators;
    const auto stretch_in_rotation = [&](int count) {
      each_chunk(count, [&](const Extent& extent, int first_vector, int end_vector) {
        const auto in_rotation = [&](const std::vector<Vec>& all, int part) {
          return all[static_cast<std::size_t>(first_vector + part) % all.size()];
        };
        const auto value = [&](const Binding& input, int part) { return in_rotation(held.at(&input), part); };
        std::vector<Vec> in_turn;
        for (int part = 0; table_ && part < end_vector - first_vector; ++part) {
          in_turn.push_back(in_rotation(accumulators, part));
        }
        evaluator_.evaluate(extent, {.value = value, .accumulators = in_turn});
      });
    };
    if (!table_) return walker_.stretches(walk_, walker_.last(), stretch_in_rotation);

    Xbyak::Label span;
    g_.L(span);
    accumulators = neutral_accumulators(g_, fit_.shape, table_->combine(), pattern_.accumulators);
    const Gpr stop = g_.gpr();
    const std::int64_t span_elements = accumulator_span(pattern_.accumulators, fit_);
    g_.lea(stop, g_.ptr[walker_.a() + static_cast<std::size_t>(span_elements - walk_.stretch)]);
    g_.cmp(stop, walker_.last());
    g_.cmovg(stop, walker_.last());
    walker_.stretches(walk_, stop, stretch_in_rotation);
    accumulators = folded(std::move(accumulators), table_->combine(), static_cast<std::size_t>(map.vectors()));
    for (int vector = 0; Vec & terms : accumulators) map.scatter(vector++, std::move(terms), *table_);
    g_.cmp(walker_.a(), walker_.last());
    g_.jle(span);
  }

  const Evaluator& evaluator_;
  Walker& walker_;
  Generator& g_;
  const Fit& fit_;
  const Walk& walk_;
  const Pattern& pattern_;
  std::optional<TotalTable> table_;
};

}  // namespace

void emit_work(const Evaluator& evaluator, const Walk& walk, const Pattern& pattern) {
  PatternEmitter(evaluator, walk, pattern).emit();
}

}  // namespace benchjit::engine
