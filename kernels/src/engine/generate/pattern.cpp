// Emits a Pattern routine. Each stretch is unrolled whole, so every lane's slot is known while generating.
#include <algorithm>
#include <optional>

#include "engine/generate/routines.hpp"
#include "engine/generate/slot_map.hpp"
#include "engine/generate/totals.hpp"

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
    if (const Binding* total = evaluator.total()) table_.emplace(walker_, walker_.b(), total->view, total->totalling);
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
  Extent extent_of(int first, int end) const {
    return {first, end - first, pattern_.parts, std::span(pattern_.slots).subspan(static_cast<std::size_t>(first))};
  }

  SlotMap map_of(int elements) const {
    return {evaluator_, std::span(pattern_.slots).first(static_cast<std::size_t>(elements))};
  }

  Held hold(const SlotMap& map, int first_vector, int end_vector) const {
    Held held;
    for (const Binding* input : evaluator_.held_slotted_inputs()) {
      for (int vector = first_vector; vector < end_vector; ++vector) held[input].push_back(map.gather(*input, vector));
    }
    return held;
  }

  // The offset in a gathered input of each element of a stretch, counted from the input's current drift.
  std::vector<int> offsets_in(const View& gathered, int count) const {
    std::vector<int> offsets(static_cast<std::size_t>(count));
    for (std::int64_t element = 0; int& offset : offsets) {
      for (const Loop& loop : pattern_.loops)
        offset += static_cast<int>(element / loop.stride.a % loop.count * gathered.drift_at(loop.stride));
      ++element;
    }
    return offsets;
  }

  // Calls `body` with the same extent of each run that is abreast.
  void each_run_abreast(Extent extent, const auto& body) const {
    const std::int64_t count = pattern_.abreast.count;
    const std::int64_t stride = pattern_.abreast.stride.a;
    if (count <= max_unrolled_abreast) {
      for (std::int64_t run = 0; run < count; ++run, extent.offset += stride) body(extent);
      return;
    }
    repeat(g_, count, [&](const Gpr*) {
      body(extent);
      g_.advance(walker_.a(), stride);
    });
    g_.advance(walker_.a(), -count * stride);
  }

  void stretch(int count, const std::optional<TotalTable>& table) const {
    SlotMap map = map_of(count);
    // If it can, the formula updates its totals in the table, and so reads them before it stores its result. On many
    // CPUs a load stalls just after a store to the same place in another page, as in rows whose length is a power of
    // two.
    const bool updates_table = table && table->is_plain() && pattern_.abreast.count == 1 && map.is_one_to_one();
    for (int first = 0; first < map.vectors(); first += pattern_.parts) {
      const int end = std::min(first + pattern_.parts, map.vectors());
      Held held = hold(map, first, end);
      if (table && !updates_table) held[evaluator_.total()] = evaluator_.accumulators(*evaluator_.total(), end - first);
      const auto value = [&](const Binding& input, int vector) {
        if (input.reach != Reach::gathered) return map.gather(input, first + vector);
        return SlotMap(evaluator_, offsets_in(input.view, count)).gather(input, first + vector);
      };
      const auto locate = [&](const Binding& binding) {
        return binding.use == Use::total ? std::optional(table->at(first * fit_.lanes())) : std::nullopt;
      };
      const Extent extent = extent_of(first * fit_.lanes(), std::min(end * fit_.lanes(), count));
      each_run_abreast(extent, [&](const Extent& in_run) {
        evaluator_.evaluate(in_run, {.held = &held, .locate = locate, .value = value});
      });
      std::vector<Vec> terms = std::move(held[evaluator_.total()]);
      held.clear();
      for (int vector = first; Vec & term : terms) map.scatter(vector++, std::move(term), *table);
    }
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

  // A run whose slotted inputs and totals stay in registers. The vectors of a stretch take those registers in rotation.
  void resident_run() const {
    SlotMap map = map_of(pattern_.resident_vectors * fit_.lanes());
    Held held = hold(map, 0, map.vectors());
    const auto stretch_in_rotation = [&](int count) { evaluator_.evaluate(extent_of(0, count), {.held = &held}); };
    if (!table_) return walker_.stretches(walk_, walker_.last(), stretch_in_rotation);

    Xbyak::Label span;
    g_.L(span);
    held[evaluator_.total()] = evaluator_.accumulators(*evaluator_.total(), pattern_.accumulators);
    const Gpr stop = g_.gpr();
    const std::int64_t span_elements = fit_.span(pattern_.accumulators);
    g_.lea(stop, g_.ptr[walker_.a() + static_cast<std::size_t>(span_elements - walk_.stretch)]);
    g_.cmp(stop, walker_.last());
    g_.cmovg(stop, walker_.last());
    walker_.stretches(walk_, stop, stretch_in_rotation);
    std::vector<Vec> terms =
        folded(std::move(held.at(evaluator_.total())), table_->combine(), static_cast<std::size_t>(map.vectors()));
    for (int vector = 0; Vec & term : terms) map.scatter(vector++, std::move(term), *table_);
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
