// The code for the routines that follow an input in another layout, and for those that fill memory.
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

// Calls `visit` with the first element and the size of each chunk of `count` elements.
template <class Visit>
void each_chunk_of(int count, const Fit& fit, const Visit& visit) {
  const int chunk = fit.parts * fit.lanes();
  for (int first = 0; first < count; first += chunk) visit(first, std::min(chunk, count - first));
}

// A vector of a broadcast input, for the elements from `first` on, which end at `end`.
template <class OffsetOf>
Vec gathered(const Evaluator& evaluator, const Binding& input, int first, int end, const OffsetOf& offset_of) {
  const VecShape shape = evaluator.fit().shape;
  Dims offsets;
  for (int element = first; element < std::min(end, first + shape.lanes()); ++element)
    offsets.push_back(offset_of(element));
  const auto [lowest, highest] = std::ranges::minmax(offsets);
  std::vector<int> wanted(static_cast<std::size_t>(shape.lanes()), any_lane);
  for (std::size_t lane = 0; lane < offsets.size(); ++lane) wanted[lane] = static_cast<int>(offsets[lane] - lowest);
  return gather(evaluator.generator(), shape, evaluator.pointers().locate(input, lowest), wanted,
                static_cast<int>(highest - lowest) + 1);
}

// The formula reads the tile from the stack, where its columns lie one after another.
void evaluate_tile(const Evaluator& evaluator, const Tiles& tiles, const Binding& followed, const StackArea& area) {
  const Tile& tile = tiles.tile;
  const std::int64_t column_size = tile.column_size();
  Tile packed = tile;
  for (std::int64_t column = 0; std::int64_t & offset : packed.column_offsets) offset = column_size * column++;
  transpose_tile(evaluator.generator(), packed, followed.view.type,
                 evaluator.pointers().locate(followed, evaluator.walker().b()).address, area.at(0));

  // Columns that follow one another in the result too are one run.
  const std::vector<std::int64_t>& offsets = tile.column_offsets;
  for (std::size_t first = 0, end = 1; first < offsets.size(); first = end++) {
    while (end < offsets.size() && offsets[end] == offsets[end - 1] + column_size) ++end;
    each_chunk_of(
        static_cast<int>(end - first) * static_cast<int>(column_size), evaluator.fit(), [&](int start, int size) {
          const int cell = static_cast<int>(packed.column_offsets[first]) + start;
          const auto on_stack = [&](const Binding& input) {
            return Location{area.at(cell * bytes_of(input.view.type)), input.view.type, &input.prepare};
          };
          const auto value = [&](const Binding& input, int part) {
            return gathered(evaluator, input, cell + part * evaluator.fit().lanes(), cell + size, [&](int element) {
              return input.view.drift_at(tiles.across[static_cast<std::size_t>(element / column_size)]) +
                     input.view.drift_at(tiles.down[static_cast<std::size_t>(element % column_size)]);
            });
          };
          evaluator.evaluate({offsets[first] + start, size}, {.value = value, .followed = on_stack});
        });
  }
}

}  // namespace

void emit_work(const Evaluator& evaluator, const Walk& walk, const Straight& straight) {
  const Fit& fit = evaluator.fit();
  evaluator.walker().each_stretch(walk, [&](int count) {
    each_chunk_of(count, fit, [&](int first, int size) {
      const auto located = [&](const Binding& input, int part = 0) {
        return evaluator.pointers().locate(input, evaluator.walker().b(), first + part * fit.lanes());
      };
      const auto fold = [&](const Binding& input, int part) {
        return fold_over(evaluator.generator(), fit.shape, straight.folds, straight.combine, located(input, part),
                         std::min(fit.lanes(), size - part * fit.lanes()));
      };
      const auto value = [&](const Binding& input, int part) {
        const std::int64_t stride = input.view.drift_at(walk.following) / walk.stretch;
        return gathered(evaluator, input, first + part * fit.lanes(), first + size,
                        [&](int element) { return element * stride; });
      };
      evaluator.evaluate({first, size},
                         straight.folds.empty() ? Supply{.value = value, .followed = located} : Supply{.value = fold});
    });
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
      g.prefetcht1(g.ptr[evaluator.pointers().locate(followed, walker.b(), offset).address]);
    }
  };
  // Stores that bypass the caches must finish one line before they start the next.
  const bool writes_whole_lines = evaluator.fit().shape.bytes == cache_line && !is_packed(tile);
  if (tiles.copies && (evaluator.stream_alignment() == 0 || writes_whole_lines)) {
    return walker.each_stretch(walk, [&](int) {
      prefetch();
      const Location from = evaluator.pointers().locate(followed, walker.b());
      const Location to = evaluator.pointers().locate(*arithmetic.first(Use::result), walker.a());
      transpose_tile(g, tile, from.type, from.address, to.address, evaluator.stream_alignment());
    });
  }
  const auto cells = static_cast<int>(tile.row_offsets.size() * tile.column_offsets.size());
  const StackArea area(g.stack(), cells * tile.cell * bytes_of(followed.view.type));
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
    for (int first = 0; first < count; first += value.lanes()) {
      store(element(target, walker.a(), first, value.type()), value, std::min(value.lanes(), count - first));
    }
  });
}

}  // namespace benchjit::engine
