// Emits the transfers (Straight, Gathering and Tiles), which read an input in another layout, and the Fill routine.
#include <algorithm>
#include <span>

#include "benchjit/emit/memory.hpp"
#include "benchjit/emit/shuffles.hpp"
#include "benchjit/emit/units.hpp"
#include "engine/generate/routines.hpp"
#include "engine/generate/slot_map.hpp"
#include "engine/plan/tiles.hpp"

namespace benchjit::engine {

using namespace emit;

namespace {

Vec fold_over(Generator& g, VecShape shape, std::span<const Loop> loops, emit::Binary combine, Location from,
              int count) {
  if (loops.empty()) return load_values(g, shape, from, 0, count);
  Vec total = neutral_terms(g, shape, combine);
  const Gpr pointer = g.gpr();
  g.lea(pointer, g.ptr[from.address]);
  from = {pointer, from.type};
  repeat(g, loops.back().count, [&](const Gpr*) {
    compute(combine, total, total, fold_over(g, shape, loops.first(loops.size() - 1), combine, from, count));
    g.advance(pointer, loops.back().stride.b * bytes_of(from.type));
  });
  return total;
}

// Gathers vector number `vector` of `count` elements of an input. `offset_of` gives each element's offset from the
// input's current position, or nothing for padding.
template <class OffsetOf>
Vec gathered(const Evaluator& evaluator, const Binding& input, int vector, int count, const OffsetOf& offset_of) {
  const VecShape shape = evaluator.fit().shape;
  std::vector<std::optional<std::int64_t>> offsets;
  for (int element = vector * shape.lanes(); element < std::min(count, (vector + 1) * shape.lanes()); ++element)
    offsets.push_back(offset_of(element));
  const std::optional<std::int64_t> highest = std::ranges::max(offsets);
  if (!highest) return zeros(evaluator.generator(), shape);
  std::int64_t lowest = *highest;
  for (const std::optional<std::int64_t>& offset : offsets) lowest = std::min(lowest, offset.value_or(lowest));
  std::vector<int> wanted(static_cast<std::size_t>(shape.lanes()), any_lane);
  std::ranges::transform(offsets, wanted.begin(),
                         [&](const auto& offset) { return offset ? static_cast<int>(*offset - lowest) : any_lane; });
  const Location from = input.reach == Reach::followed ? evaluator.locate(input, evaluator.walker().b(), lowest)
                                                       : evaluator.locate(input, lowest);
  return gather(evaluator.generator(), shape, from, wanted, static_cast<int>(*highest - lowest) + 1);
}

void store_repeatedly(const Location& to, const Vec& value, std::int64_t count) {
  for (std::int64_t first = 0; first < count; first += value.lanes())
    store(to.at(first), value, static_cast<int>(std::min<std::int64_t>(value.lanes(), count - first)));
}

// Writes `count` zeros in each result, at `offset` past `a`.
void clear_padding(const Evaluator& evaluator, std::int64_t offset, std::int64_t count) {
  for (const Binding& result : evaluator.arithmetic().bindings) {
    if (result.use != Use::result || count == 0) continue;
    const Vec zero = zeros(evaluator.generator(), evaluator.generator().widest(result.view.type));
    store_repeatedly(evaluator.locate(result, evaluator.walker().a(), offset), zero, count);
  }
}

// Runs the formula on the first `columns` columns of a transposed tile, which lie one after another from `cells`.
void evaluate_columns(const Evaluator& evaluator, const Tiles& tiles, std::int64_t columns,
                      const Xbyak::RegExp& cells) {
  const std::int64_t column_size = tiles.tile.column_size();
  const auto column = [&](std::int64_t index) -> const Position& {
    return tiles.across[static_cast<std::size_t>(index)];
  };
  const auto is_padding = [&](int element) { return element % column_size >= std::ssize(tiles.down); };
  // Columns that follow one another in the result too are one run.
  for (std::int64_t first = 0, end = 1; first < columns; first = end++) {
    while (end < columns && column(end).a == column(end - 1).a + column_size) ++end;
    const auto count = static_cast<int>((end - first) * column_size);
    const auto locate = [&](const Binding& input) -> std::optional<Location> {
      if (input.reach != Reach::followed) return std::nullopt;
      return Location{Location{cells, input.view.type}.at(first * column_size), input.view.type, &input.prepare};
    };
    const auto value = [&](const Binding& input, int vector) {
      return gathered(evaluator, input, vector, count, [&](int element) -> std::optional<std::int64_t> {
        if (is_padding(element)) return std::nullopt;
        return input.view.drift_at(column(first + element / column_size)) +
               input.view.drift_at(tiles.down[static_cast<std::size_t>(element % column_size)]);
      });
    };
    std::vector<int> slots(tiles.tile.zero_rows != 0 ? static_cast<std::size_t>(count) : 0);
    for (int element = 0; int& slot : slots) slot = is_padding(element++) ? padding_slot : 0;
    evaluator.evaluate({.offset = column(first).a, .count = count, .slots = slots}, {.locate = locate, .value = value});
  }
}

// The tile is transposed to the stack, where the formula reads it.
void evaluate_tile(const Evaluator& evaluator, const Tiles& tiles, const Binding& followed, const StackArea& area) {
  Walker& walker = evaluator.walker();
  Generator& g = walker.generator();
  Tile packed = tiles.tile;
  for (std::int64_t column = 0; std::int64_t & offset : packed.column_offsets) offset = packed.column_size() * column++;
  transpose_tile(g, packed, followed.view.type, evaluator.locate(followed, walker.b()).address, area.at(0));

  const Loop& turns = tiles.turns;
  const std::int64_t columns = std::ssize(tiles.across) / turns.count;
  if (turns.count == 1) return evaluate_columns(evaluator, tiles, columns, area.at(0));
  const Gpr cells = g.gpr();
  g.lea(cells, g.ptr[area.at(0)]);
  repeat(g, turns.count, [&](const Gpr*) {
    evaluate_columns(evaluator, tiles, columns, cells);
    g.advance(cells, columns * packed.column_size() * bytes_of(followed.view.type));
    walker.move(turns.stride);
  });
  walker.move(turns.stride * -turns.count);
}

}  // namespace

void emit_work(const Evaluator& evaluator, const Walk& walk, const Straight& straight) {
  Walker& walker = evaluator.walker();
  const VecShape shape = evaluator.fit().shape;
  const auto take = [&](const Position& run, int count) {
    const auto locate = [&](const Binding& input) {
      const bool is_read_in_place = input.reach == Reach::followed && straight.folds.empty();
      return is_read_in_place ? std::optional(evaluator.locate(input, walker.b(), run.b)) : std::nullopt;
    };
    const auto value = [&](const Binding& input, int vector) {
      const std::int64_t stride = input.view.drift_at(walk.following) / walk.stretch;
      if (input.reach == Reach::gathered)
        return gathered(evaluator, input, vector, count,
                        [&](int element) { return input.view.drift_at(run) + element * stride; });
      const int first = vector * shape.lanes();
      return fold_over(walker.generator(), shape, straight.folds, straight.combine,
                       evaluator.locate(input, walker.b(), first), std::min(shape.lanes(), count - first));
    };
    evaluator.evaluate({run.a, count}, {.locate = locate, .value = value});
  };
  walker.each_stretch(walk, [&](int count) {
    for (const Position& run : straight.runs) take(run, count);
    // The padding comes last, since a load of the next run would have to wait for a masked store beside it.
    for (const Position& run : straight.runs) clear_padding(evaluator, run.a + count, straight.padding);
  });
}

void emit_work(const Evaluator& evaluator, const Walk& walk, const Gathering& gathering) {
  Walker& walker = evaluator.walker();
  const auto count = static_cast<int>(gathering.elements.size());
  std::vector<int> slots(gathering.elements.size());
  std::ranges::transform(gathering.elements, slots.begin(),
                         [](const auto& element) { return element ? 0 : padding_slot; });
  const auto locate = [&](const Binding& binding) -> std::optional<Location> {
    if (binding.reach == Reach::followed && gathering.reads_in_order()) return evaluator.locate(binding, walker.b());
    if (binding.use != Use::result) return std::nullopt;
    Location location = evaluator.locate(binding, walker.a());
    location.spacing = gathering.spacing;
    return location;
  };
  const auto value = [&](const Binding& input, int vector) {
    return gathered(evaluator, input, vector, count, [&](int index) -> std::optional<std::int64_t> {
      const std::optional<Position>& element = gathering.elements[static_cast<std::size_t>(index)];
      if (!element) return std::nullopt;
      return input.reach == Reach::followed ? element->b : input.view.drift_at(*element);
    });
  };
  walker.each_stretch(walk, [&](int) {
    evaluator.evaluate({.offset = 0, .count = count, .slots = slots}, {.locate = locate, .value = value});
  });
}

void emit_work(const Evaluator& evaluator, const Walk& walk, const Tiles& tiles) {
  Walker& walker = evaluator.walker();
  const Arithmetic& arithmetic = evaluator.arithmetic();
  const Binding& followed = *std::ranges::find(arithmetic.bindings, Reach::followed, &Binding::reach);
  const Tile& tile = tiles.tile;
  Generator& g = walker.generator();
  const auto prefetch = [&] {
    for (const std::int64_t offset : tiles.prefetched) {
      g.prefetcht1(g.ptr[evaluator.locate(followed, walker.b(), offset).address]);
    }
  };
  // Stores that bypass the caches must finish one line before they start the next.
  const bool writes_whole_lines = evaluator.fit().shape.bytes == cache_line && !is_packed(tile);
  if (tiles.copies && (evaluator.stream_alignment() == 0 || writes_whole_lines)) {
    return walker.each_stretch(walk, [&](int) {
      prefetch();
      const Location from = evaluator.locate(followed, walker.b());
      const Location to = evaluator.locate(*arithmetic.first(Use::result), walker.a());
      transpose_tile(g, tile, from.type, from.address, to.address, evaluator.stream_alignment());
    });
  }
  const auto elements = static_cast<int>(tile.column_size() * std::ssize(tile.column_offsets));
  const StackArea area(g.stack(), elements * bytes_of(followed.view.type));
  walker.each_stretch(walk, [&](int) {
    prefetch();
    evaluate_tile(evaluator, tiles, followed, area);
  });
}

void emit_fill(Walker& walker, const Walk& walk, const Fill& fill) {
  Generator& g = walker.generator();
  const Gpr target = walker.pointer(fill.target);
  const Vec value = zeros(g, g.widest(fill.target.type));
  if (fill.bits != 0) copy(value, splat_bits(value, fill.bits));
  walker.each_stretch(walk, [&](int count) {
    store_repeatedly({element(target, walker.a(), 0, value.type()), value.type()}, value, count);
  });
}

}  // namespace benchjit::engine
