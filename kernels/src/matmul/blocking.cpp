#include "matmul/blocking.hpp"

#include <algorithm>
#include <bit>
#include <limits>
#include <numeric>

#include "engine/core/team.hpp"
#include "matmul/thresholds.hpp"
#include "matmul/tile.hpp"
#include "rounding.hpp"

namespace benchjit::matmul {
namespace {

// The part size that cuts `whole` into about equal parts. It is a multiple of `unit`, and at most `most` unless one
// unit is already more.
std::int64_t even_part(std::int64_t whole, std::int64_t most, std::int64_t unit) {
  const std::int64_t units = std::max<std::int64_t>(divide_up(whole, unit), 1);
  return divide_up(units, divide_up(units, std::max<std::int64_t>(most / unit, 1))) * unit;
}

// Estimates the cycles for a tile to add one dot product to each of its sums, on a core that does two multiplications
// and two loads a cycle.
double cycles_of(const Method& method, std::int64_t rows, std::int64_t vectors) {
  if (rows == 0 || vectors == 0) return 0;
  if (method.interleaves()) vectors = next_multiple(vectors, factors_in_lane(method.dot));
  const auto sums = static_cast<double>(rows * vectors);
  // With lanes along K, each row of the source is loaded as a whole vector, from L2. `fetching` is the cost of that.
  const auto loads = static_cast<double>(rows + vectors);
  const double fetching = method.lanes == Lanes::depth ? 0.3 * static_cast<double>(rows) : 0;
  const bool converts = method.converts() || method.has_nibbles() || method.interleaves();
  const double latency = method.scales_sums ? 1 : 4;
  return std::max({sums / 2, loads / 2, latency}) + fetching + 0.15 * loads +
         (converts ? 0.3 * static_cast<double>(vectors) : 0) + 0.25;
}

// Whether a tile would use only a part of each cache line of the weights, or need a load for each of its dots.
bool is_narrow(const Method& method, int vectors) {
  if (method.feed == Feed::as_given)
    return method.weight_bytes(std::int64_t{vectors} * method.vector_lanes) < engine::cache_line;
  return vectors == 1 && method.dot == emit::Dot::floats;
}

std::int64_t second_cache_of(const engine::Machine& machine) {
  return static_cast<std::int64_t>(machine.caches.l2 != 0 ? machine.caches.l2 : 512 << 10);
}

// With very few rows, the time goes on fetching packed weights. That is fastest in one stream, from first to last,
// which takes a tile of one vector that runs far along K. Such a tile must also be quick enough to keep pace.
bool reads_one_stream(const Method& method, const Sizes& sizes, const engine::Machine& machine) {
  const bool loads_whole_lines = method.vector_lanes == engine::cache_line / 4 && !method.converts();
  return method.feed == Feed::panels && sizes.rows <= max_rows_for_one_stream &&
         method.weight_bytes(sizes.depth * sizes.columns) > second_cache_of(machine) &&
         method.weight_bytes(sizes.depth * method.vector_lanes) >= min_stream_panel_bytes &&
         (loads_whole_lines || (method.scales_sums && method.has_nibbles()));
}

// The most rows and vectors that a tile may have, whatever the registers allow.
struct TileLimits {
  std::int64_t rows;
  std::int64_t vectors;
};

TileLimits tile_limits(const Method& method, const Sizes& sizes, const Reach& reach, const engine::Machine& machine,
                       int shares, std::int64_t all_vectors) {
  // Each thread needs a tile of its own. The columns are cut for that first, and then the rows.
  const std::int64_t tiles = divide_up(std::int64_t{shares}, sizes.batches);
  TileLimits most{std::min(max_tile_rows, divide_up(sizes.rows, divide_up(tiles, all_vectors))),
                  std::min<std::int64_t>(max_tile_vectors,
                                         sizes.rows > max_tile_rows ? all_vectors : divide_up(all_vectors, tiles))};
  if (method.lanes == Lanes::depth) most.vectors = std::min<std::int64_t>(most.vectors, method.vector_lanes);
  if (reach.row_stride > max_tile_stride) most.rows = 1;
  if (reach.vector_stride > max_tile_stride || reads_one_stream(method, sizes, machine)) most.vectors = 1;
  return most;
}

void choose_tile(const Method& method, const Sizes& sizes, const Reach& reach, const engine::Machine& machine,
                 Blocking& blocking) {
  const int columns_in_vector = method.lanes == Lanes::depth ? 1 : method.vector_lanes;
  const std::int64_t all_vectors = divide_up(sizes.columns, columns_in_vector);
  const TileLimits most = tile_limits(method, sizes, reach, machine, blocking.shares, all_vectors);
  double least = std::numeric_limits<double>::infinity();
  for (int vectors = 1; vectors <= most.vectors; ++vectors) {
    for (int rows = 1; rows <= most.rows && registers_for(method, machine.isa, rows, vectors) <= machine.registers();
         ++rows) {
      const auto down = [&](std::int64_t across) {
        return static_cast<double>(divide_up(sizes.rows + 1, rows) - 1) * cycles_of(method, rows, across) +
               cycles_of(method, sizes.rows % rows, across);
      };
      // If one tile has all the rows, the weights are read only once, and at an even pace. That is worth a bonus,
      // unless the tile is narrower than it need be.
      const bool reads_once = rows == sizes.rows && (vectors == all_vectors || !is_narrow(method, vectors));
      const double rereading = reads_once || method.lanes == Lanes::depth ? 1 : 1.2;
      const double cycles = rereading * (static_cast<double>(divide_up(all_vectors + 1, vectors) - 1) * down(vectors) +
                                         down(all_vectors % vectors));
      if (cycles >= least) continue;
      least = cycles;
      blocking.tile_rows = rows;
      blocking.tile_columns = vectors * columns_in_vector;
    }
  }
  if (least == std::numeric_limits<double>::infinity()) throw emit::OutOfRegisters("no tile fits the registers");
}

// With many rows and few columns, the time goes on fetching the source. So a block has all the columns, and few enough
// rows to stay in L2 for each column of tiles. The CPU's prefetcher needs help if a tile reads only a few rows.
void read_source_once(const Method& method, const Sizes& sizes, const engine::Machine& machine, Blocking& blocking) {
  const std::int64_t fitting_rows = second_cache_of(machine) / 2 / (blocking.depth * bytes_of(method.source));
  blocking.columns = next_multiple(sizes.columns, blocking.tile_columns);
  blocking.rows = even_part(sizes.rows, std::min(blocking.rows, fitting_rows), blocking.tile_rows);
  const std::int64_t source_bytes = sizes.batches * sizes.rows * sizes.depth * bytes_of(method.source);
  blocking.prefetches_source = blocking.tile_rows <= max_rows_to_prefetch && machine.outgrows_caches(4 * source_bytes);
}

// Whether even small weights are worth copying before many tiles use them.
bool are_slow_to_load(const Method& method, const Sizes& sizes, const engine::Machine& machine) {
  if (method.feed != Feed::as_given) return false;
  // Rows that start in very few sets of L1 evict one another.
  if (sizes.depth >= engine::max_lines_in_set * engine::sets_reached(sizes.weights_pitch)) return true;
  // Without opmasks, the end of a row takes several instructions to load, unless it fills a narrower load.
  const auto last_lanes = static_cast<unsigned>(sizes.columns % method.vector_lanes);
  return info(machine.isa).opmask_registers == 0 && std::popcount(last_lanes) > 1 &&
         sizes.columns <= max_columns_to_keep_for_ends;
}

// Whether the first tile of a column should copy its weights for the others.
bool pays_to_keep(const Method& method, const Sizes& sizes, const engine::Machine& machine, std::int64_t tiles,
                  bool has_far_rows) {
  if (tiles <= 1 || method.lanes != Lanes::columns) return false;
  if (method.interleaves() || method.converts()) return true;
  if (!has_far_rows) return are_slow_to_load(method, sizes, machine);
  // Tiles of the widest vectors load few enough weights that a few of them can share the originals in L1.
  return tiles > max_tiles_to_share_weights || info(machine.isa).vector_bytes < engine::cache_line ||
         engine::sets_reached(sizes.weights_pitch) < min_sets_to_share_weights;
}

// How many rows of unpacked weights a block takes, if each tile has all the rows of dst but only some of the columns.
std::int64_t streamed_depth(const Method& method, const Sizes& sizes, const Blocking& blocking,
                            std::int64_t first_cache) {
  if (blocking.lone_tiles_prefetch && blocking.has_weights_in_memory) return max_prefetched_rows;
  if (blocking.lone_tiles_prefetch) {
    const std::int64_t fitting = first_cache / 2 / method.weight_bytes(blocking.tile_columns);
    return std::clamp(fitting, max_prefetched_rows / 2, max_prefetched_rows);
  }
  // Rows that start in the same few sets of L1 would evict one another. For one row of dst, that costs more than
  // adding to its sums twice as often.
  if (sizes.rows == 1 && engine::sets_reached(sizes.weights_pitch) <= 2) return streamed_rows / 2;
  return std::max(streamed_rows, streamed_bytes / std::max<std::int64_t>(sizes.weights_pitch, 1));
}

std::int64_t source_block_depth(const Method& method, SourceFeed feed) {
  if (feed == SourceFeed::whole) return max_block_depth;
  if (feed == SourceFeed::converted_by_block) return converted_block_depth;
  return bytes_of(method.staged_source()) == 4 ? transposed_block_depth / 2 : transposed_block_depth;
}

// A block has all the columns, so that each block of the source is copied once, and that copy stays in L2.
void fit_source_blocks(const Method& method, const Sizes& sizes, const engine::Machine& machine, Blocking& blocking) {
  blocking.columns = next_multiple(sizes.columns, blocking.tile_columns);
  const std::int64_t row_bytes = std::max(blocking.depth * bytes_of(method.staged_source()), 4 * blocking.columns);
  blocking.rows = even_part(sizes.rows, second_cache_of(machine) / 4 / row_bytes, blocking.tile_rows);
}

// With a short K, the time goes on writing dst. A column of tiles writes a piece of each of the block's rows, which is
// more streams than the CPU's prefetcher follows. If they share a set or two of the cache, they evict one another too.
void ease_writing(const Method& method, const Sizes& sizes, std::int64_t dst_pitch, const engine::Machine& machine,
                  Blocking& blocking) {
  const std::int64_t dots = sizes.depth / factors_in_lane(method.dot);
  const std::int64_t sets = engine::sets_reached(dst_pitch);
  if (dots < min_dots_to_hide_evictions && sets <= 2 && sizes.rows >= min_rows_for_low_blocks)
    blocking.rows = std::min(blocking.rows, 2 * sets * blocking.tile_rows);
  const std::int64_t dst_bytes = sizes.batches * sizes.rows * dst_pitch;
  blocking.prefetches_dst =
      dots < min_dots_to_hide_misses && sizes.columns > blocking.tile_columns && machine.outgrows_caches(2 * dst_bytes);
}

// Shrinks the blocks so that each thread gets the same number. Cutting the columns is preferred, since a thread then
// reads only its own part of the weights.
void divide_among_threads(const Sizes& sizes, Blocking& blocking) {
  const std::int64_t column_blocks = divide_up(sizes.columns, blocking.columns);
  const std::int64_t row_blocks = divide_up(sizes.rows, blocking.rows);
  const std::int64_t blocks = sizes.batches * row_blocks * column_blocks;
  if (blocks % blocking.shares == 0 || blocks >= std::int64_t{16} * blocking.shares) return;
  const std::int64_t column_tiles = divide_up(sizes.columns, blocking.tile_columns);
  const std::int64_t row_tiles = divide_up(sizes.rows, blocking.tile_rows);
  const bool would_copy_source_twice = sizes.source_feed != SourceFeed::whole && row_tiles >= blocking.shares;
  if (!would_copy_source_twice && (column_tiles >= std::int64_t{4} * blocking.shares || column_tiles >= row_tiles)) {
    blocking.columns =
        next_multiple(divide_up(sizes.columns, next_multiple(column_blocks, blocking.shares)), blocking.tile_columns);
  } else {
    blocking.rows =
        next_multiple(divide_up(sizes.rows, next_multiple(row_blocks, blocking.shares)), blocking.tile_rows);
  }
}

}  // namespace

// One vector of dot products takes about as long as moving a quarter of a vector.
std::int64_t effort_of(const Method& method, const Sizes& sizes) {
  const std::int64_t lanes =
      method.lanes == Lanes::columns ? next_multiple(sizes.columns, method.vector_lanes) : sizes.columns;
  const double dots = static_cast<double>(sizes.rows) * static_cast<double>(lanes) *
                      static_cast<double>(sizes.depth + 1) / factors_in_lane(method.dot);
  const double bytes = static_cast<double>(method.weight_bytes(sizes.depth * sizes.columns)) +
                       static_cast<double>(sizes.rows * sizes.depth) * bytes_of(method.source);
  const double effort = static_cast<double>(sizes.batches) * std::max(dots, bytes);
  return static_cast<std::int64_t>(std::min(effort, 1e18));
}

Blocking choose_blocking(const Method& method, const Sizes& sizes, const Reach& reach, const engine::Machine& machine) {
  Blocking blocking{.shares = engine::shares_for(effort_of(method, sizes), machine.threads)};
  choose_tile(method, sizes, reach, machine, blocking);
  const auto first_cache = static_cast<std::int64_t>(machine.caches.l1 != 0 ? machine.caches.l1 : 32 << 10);
  const std::int64_t second_cache = second_cache_of(machine);
  const auto depth_within = [&](std::int64_t bytes, std::int64_t columns) {
    return 2 * bytes / method.weight_bytes(2 * columns);
  };
  const bool is_reused = sizes.rows > blocking.tile_rows;
  const std::int64_t weights_bytes = method.weight_bytes(sizes.depth * sizes.columns);

  const bool is_small = weights_bytes <= small_weights_bytes;
  const bool has_far_rows = method.lanes == Lanes::columns && method.feed == Feed::as_given && !is_small &&
                            (is_reused || sizes.columns > blocking.tile_columns);
  blocking.keeps_weights =
      pays_to_keep(method, sizes, machine, divide_up(sizes.rows, blocking.tile_rows), has_far_rows);
  const std::int64_t all_weights_bytes = sizes.batches * weights_bytes;
  blocking.has_weights_in_memory = machine.outgrows_caches(2 * all_weights_bytes);
  blocking.lone_tiles_prefetch =
      has_far_rows && !is_reused && all_weights_bytes > second_cache && sizes.weights_pitch >= min_prefetched_pitch;

  // The weights of a column of tiles stay in L2 for all of a block's rows, and so do the block's sums. If the weights'
  // rows are far apart in memory, blocks are wider, so that each row is read in long pieces.
  const std::int64_t tiled_rows = has_far_rows ? next_multiple(sizes.rows, blocking.tile_rows) : sizes.rows;
  const std::int64_t most_rows = std::min(tiled_rows, second_cache / 4 / 4 / blocking.tile_columns);
  std::int64_t columns = (has_far_rows ? second_cache / 4 : first_cache / 2) / 4 / most_rows;
  if (method.feed == Feed::panels_by_block) columns = blocking.tile_columns;
  // With a short K, writing dst is much of the work, and goes faster in long rows. The weights must still fit L1.
  const std::int64_t column_bytes = std::max<std::int64_t>(method.weight_bytes(sizes.depth), 1);
  if (sizes.dst_pitch) columns = std::max(columns, std::min(first_cache / 2 / column_bytes, max_widened_columns));
  std::int64_t depth = is_reused || method.feed == Feed::panels_by_block
                           ? depth_within(second_cache / 4, blocking.tile_columns)
                           : max_block_depth;
  if (method.lanes == Lanes::depth && is_reused) depth = depth_within(first_cache / 2, blocking.tile_columns);
  if (blocking.keeps_weights)
    depth = std::min(std::max(kept_dots, sizes.rows), second_cache / 4 / 4 / blocking.tile_columns) *
            factors_in_lane(method.dot);
  if (has_far_rows && !is_reused) depth = streamed_depth(method, sizes, blocking, first_cache);
  if (has_far_rows && is_reused) {
    depth = blocking.keeps_weights ? std::min(depth, std::max(4 * sizes.rows, 2 * streamed_rows)) : max_prefetched_rows;
  }
  depth = std::min(depth, source_block_depth(method, sizes.source_feed));
  if (!method.is_exact()) depth = std::max(depth, sizes.depth / max_additions);
  blocking.columns = even_part(sizes.columns, columns, blocking.tile_columns);
  blocking.rows = even_part(sizes.rows, second_cache / 4 / 4 / blocking.columns, blocking.tile_rows);
  depth = reads_one_stream(method, sizes, machine) ? max_stream_depth : std::min(depth, max_block_depth);
  blocking.depth = even_part(sizes.depth, depth,
                             std::lcm<std::int64_t>(method.step_depth(), std::max<std::int64_t>(method.group, 1)));

  if (sizes.source_feed != SourceFeed::whole) {
    fit_source_blocks(method, sizes, machine, blocking);
  } else if (method.lanes == Lanes::depth && sizes.rows > 2 * sizes.columns) {
    read_source_once(method, sizes, machine, blocking);
  }
  if (method.lanes == Lanes::columns && sizes.dst_pitch)
    ease_writing(method, sizes, *sizes.dst_pitch, machine, blocking);
  blocking.repeats_tiles = sizes.depth < min_steps_for_own_call * method.step_depth() && !blocking.prefetches_source &&
                           sizes.rows >= min_repeated_tiles * blocking.tile_rows;
  divide_among_threads(sizes, blocking);
  return blocking;
}

}  // namespace benchjit::matmul
