#include "engine/plan/tiles.hpp"

#include <algorithm>
#include <bit>
#include <numeric>
#include <optional>
#include <utility>

#include "engine/plan/unrolling.hpp"

namespace benchjit::engine {

namespace {

constexpr std::int64_t unit_bytes = 16;

// Lengthens one side of a tile, unless it has `wanted` cells already. The side's cells are consecutive in one of the
// two tensors, and it takes the loop that continues them. Returns whether the side grew.
bool extend(Unrolling& side, Index consecutive, int cell, std::vector<Loop>& loops, std::int64_t wanted) {
  if (side.cells() >= wanted) return false;
  const std::optional<Loop> next = take_loop(loops, consecutive, side.cells() * cell);
  if (next) side.add(*next);
  return next.has_value();
}

// The most cells that a tile's side may have, if `usual` is best and each cell has its own line of the other tensor.
std::int64_t longest_side(std::int64_t usual, std::int64_t line_stride_bytes) {
  return std::min({max_tiles_in_side * usual, 2 * max_side, max_lines_in_set * sets_reached(line_stride_bytes)});
}

// The two sides of the matrix that is transposed, each cut into the sides of tiles.
struct Sides {
  std::vector<Unrolling::Cut> down;
  std::vector<Unrolling::Cut> across;
};

// Takes the loops that make up the sides out of the nest. `bytes` is the size of both tensors.
Sides take_sides(Nest& nest, int cell, const TransferTypes& types, std::int64_t bytes, const Machine& machine) {
  const std::int64_t cell_bytes = std::int64_t{cell} * bytes_of(types.from);
  const std::int64_t per_unit = unit_bytes / cell_bytes;
  const std::int64_t per_register = info(machine.isa).vector_bytes / cell_bytes;
  const bool from_memory = machine.outgrows_caches(bytes);
  // A tile takes enough rows for each column to fill a cache line.
  std::int64_t rows_wanted = std::max(cache_line / (std::int64_t{cell} * bytes_of(types.to)), per_register);
  std::int64_t columns_wanted = per_register;

  Unrolling rows;
  Unrolling columns;
  for (bool grew = true; grew;) {
    grew = extend(rows, &Position::a, cell, nest.loops, rows_wanted);
    // With many rows of small cells, 16 bytes of each row make a large enough tile. But rows that come from memory take
    // a whole register each, to use more of their cache lines.
    if (rows.cells() > per_unit && cell_bytes < 4 && !from_memory) columns_wanted = per_unit;
    grew = extend(columns, &Position::b, cell, nest.loops, columns_wanted) || grew;
  }
  if (columns.cells() == 1 && rows.cells() > max_side && nest.padding_after == 0)
    return {rows.cuts(cell_bytes >= 4 ? lone_column_rows : 2 * lone_column_rows, per_unit), columns.cuts(1, 1)};

  // What is left over of a side takes a pass of its own, which fetches the lines at the edge again.
  const bool fits_l1 = std::cmp_less_equal(bytes, machine.caches.l1);
  const auto whole_if_short = [&](const Unrolling& side, std::int64_t wanted, std::int64_t most) {
    const bool has_leftover = side.cells() > wanted && side.cells() % wanted != 0;
    return has_leftover && !fits_l1 && side.cells() <= most ? next_multiple(side.cells(), per_unit) : wanted;
  };
  const std::int64_t most_rows = longest_side(rows_wanted, rows.first_stride().b * bytes_of(types.from));
  rows_wanted = whole_if_short(rows, rows_wanted, from_memory ? 2 * max_side : most_rows);
  columns_wanted = whole_if_short(columns, columns_wanted,
                                  longest_side(columns_wanted, columns.first_stride().a * bytes_of(types.to)));

  const auto least_beside = [&](std::int64_t other_side) {
    const auto cells = static_cast<std::uint64_t>(types.copies ? 0 : min_formula_cells / other_side);
    return std::min(static_cast<std::int64_t>(std::bit_floor(cells)), max_side);
  };
  return {rows.cuts(std::max(rows_wanted, least_beside(columns.cells())), per_unit),
          columns.cuts(std::max(columns_wanted, least_beside(rows.cells() + nest.padding_after)), per_unit)};
}

// A loop over groups of a tile's columns, with the fewest turns that keep the formula's unrolled code short. The
// columns are halved only while the halves are evenly spaced, and halving adds no dead lanes.
Loop column_turns(const Tiles& tiles, const Fit& fit) {
  const std::vector<Position>& columns = tiles.across;
  Loop turns;
  for (std::size_t size = columns.size(); size % 2 == 0; size /= 2) {
    const std::int64_t elements = static_cast<std::int64_t>(size) * tiles.tile.column_size();
    if (divide_up(elements, fit.lanes()) * fit.code_bytes <= max_tile_code_bytes) break;
    if (is_packed(tiles.tile) && elements / 2 % fit.lanes() != 0) break;
    const Position& stride = columns[size / 2];
    const auto repeats = [&](const Position& first, const Position& second) { return first + stride == second; };
    if (!std::equal(columns.begin(), columns.end() - static_cast<std::ptrdiff_t>(size / 2), &stride, repeats)) break;
    turns = {2 * turns.count, stride};
  }
  return turns;
}

// How many tiles to take along the rows before moving down. More give longer bursts of reads. But columns that are a
// large power of two apart are written to few of the cache's sets, which then overflow.
std::int64_t tiles_abreast(const emit::Tile& tile, const TransferTypes& types, bool from_memory, const Caches& caches) {
  const std::vector<std::int64_t>& columns = tile.column_offsets;
  // Very short columns leave their lines unfinished, for the next tile down to go on with.
  if (tile.column_size() * bytes_of(types.to) < unit_bytes && !is_packed(tile)) return 1;
  const std::int64_t distance = columns.size() > 1 ? (columns[1] - columns[0]) * bytes_of(types.to) : cache_line;
  const std::int64_t for_bursts = divide_up(min_burst_bytes, tile.row_size() * bytes_of(types.from));
  if (distance <= max_close_column_bytes && !from_memory) return for_bursts;
  // A tile of narrow cells reads only part of each line, which makes a short burst dearer.
  const std::int64_t lines =
      sets_reached(distance) * max_lines_in_set * (std::min(bytes_of(types.from), bytes_of(types.to)) < 4 ? 2 : 1);
  // Two tiles are so much better than one that they may take any ways that L1 has beyond the usual eight.
  const std::int64_t ways = static_cast<std::int64_t>(caches.l1) / cache_way_bytes;
  const std::int64_t least = 2 * std::ssize(columns) <= sets_reached(distance) * (ways - max_lines_in_set) ? 2 : 1;
  return std::min(std::max(lines / std::ssize(columns), least), for_bursts);
}

// The loops over a cut's tiles: first along the rows, and then down the columns. If one tile has whole columns, and
// other columns lie between those in the result, the loop over those others takes the second place.
std::vector<Loop> loops_over_tiles(const Unrolling::Cut& across, const Unrolling::Cut& down, const Nest& nest) {
  std::vector<Loop> loops{across.pieces};
  const bool has_columns_between = !nest.loops.empty() && nest.loops.front().stride.a < across.pieces.stride.a;
  if (down.pieces.count > 1 || !has_columns_between) loops.push_back(down.pieces);
  loops.insert(loops.end(), nest.loops.begin(), nest.loops.end());
  return loops;
}

// Shortens the blocks of tiles so that each thread gets whole ones. If two threads shared a block with short columns,
// they would write to the same cache lines.
std::int64_t for_threads(std::int64_t block, std::int64_t across, std::int64_t down, int threads) {
  if (threads == 1 || down == 1 || across < 2 * down) return block;
  return std::max<std::int64_t>(across / next_multiple(divide_up(across, block), threads), 1);
}

// The offsets to prefetch: a few cache lines further along each row, if the walk goes that way.
std::vector<std::int64_t> lines_ahead(const emit::Tile& tile, const Walk& walk, DataType type) {
  const std::int64_t ahead = 4 * cache_line / bytes_of(type);
  if (walk.loops.empty() || walk.loops[0].stride.b != tile.row_size() ||
      walk.loops[0].count * tile.row_size() < 2 * ahead)
    return {};
  std::vector<std::int64_t> lines = tile.row_offsets;
  for (std::int64_t& offset : lines) offset += ahead;
  return lines;
}

}  // namespace

bool is_worth_tiles(const Nest& nest, std::int64_t run, const TransferTypes& types) {
  const auto bytes = static_cast<std::uint64_t>(run * bytes_of(types.from));
  if (bytes >= unit_bytes || !std::has_single_bit(bytes)) return false;
  // Without a loop that continues the result's runs, a tile would write each of its cells to another cache line.
  return std::ranges::any_of(nest.loops, [&](const Loop& loop) { return loop.stride.a == run; });
}

std::vector<Routine> plan_tiles(Nest nest, const Loop& run, const TransferTypes& types, const Fit& fit,
                                const Machine& machine) {
  const auto cell = static_cast<int>(run.count);
  const std::int64_t bytes = turns_of(nest.loops) * cell * (bytes_of(types.from) + bytes_of(types.to));
  const bool from_memory = machine.outgrows_caches(bytes);
  const Sides sides = take_sides(nest, cell, types, bytes, machine);

  std::vector<Routine> routines;
  for (const Unrolling::Cut& down : sides.down) {
    for (const Unrolling::Cut& across : sides.across) {
      Walk walk{nest.origin + down.origin + across.origin, loops_over_tiles(across, down, nest)};
      Tiles tiles{{cell, {}, {}, static_cast<int>(nest.padding_after)}, types.copies, {}, across.offsets};
      for (const Position& row : down.offsets) {
        tiles.tile.row_offsets.push_back(row.b);
        for (int element = 0; element < cell; ++element) tiles.down.push_back(row + run.stride * element);
      }
      for (const Position& column : across.offsets) tiles.tile.column_offsets.push_back(column.a);
      tiles.turns = column_turns(tiles, fit);
      std::int64_t block = walk.loops[1].count == 1 ? across.pieces.count
                                                    : tiles_abreast(tiles.tile, types, from_memory, machine.caches);
      if (nest.loops.empty()) block = for_threads(block, across.pieces.count, down.pieces.count, machine.threads);
      for (Walk& part : blocked(walk, block)) {
        if (from_memory) tiles.prefetched = lines_ahead(tiles.tile, part, types.from);
        routines.push_back({std::move(part), tiles});
      }
    }
  }
  return routines;
}

int tile_registers(const emit::Tile& tile, DataType type, const Machine& machine) {
  const int cell_bytes = tile.cell * bytes_of(type);
  const int square = (cell_bytes >= 4 ? info(machine.isa).vector_bytes : static_cast<int>(unit_bytes)) / cell_bytes;
  return std::min(square, machine.registers() / 2) + 3;
}

bool is_packed(const emit::Tile& tile) {
  const auto has_gap = [&](std::int64_t column, std::int64_t next) { return next != column + tile.column_size(); };
  return std::ranges::adjacent_find(tile.column_offsets, has_gap) == tile.column_offsets.end();
}

std::int64_t store_grain(const emit::Tile& tile) {
  std::int64_t grain = tile.column_size();
  if (is_packed(tile)) return grain * std::ssize(tile.column_offsets);
  for (const std::int64_t offset : tile.column_offsets) grain = std::gcd(grain, offset);
  return grain;
}

}  // namespace benchjit::engine
