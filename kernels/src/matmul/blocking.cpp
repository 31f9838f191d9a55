#include "matmul/blocking.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

#include "engine/core/team.hpp"
#include "matmul/thresholds.hpp"
#include "matmul/tile_size.hpp"
#include "rounding.hpp"

namespace benchjit::matmul {
namespace {

// The part size that cuts `whole` into about equal parts. It is a multiple of `unit`, and at most `most` unless one
// unit is already more.
std::int64_t even_part(std::int64_t whole, std::int64_t most, std::int64_t unit) {
  const std::int64_t units = std::max<std::int64_t>(divide_up(whole, unit), 1);
  return divide_up(units, divide_up(units, std::max<std::int64_t>(most / unit, 1))) * unit;
}

// How many 4-byte values fill a quarter of L2. That is the room for a block's sums, and again for kept weights.
std::int64_t values_in_second_cache(const engine::Machine& machine) { return machine.second_cache() / 4 / 4; }

// With many rows and few columns, the time goes on fetching the source. So a block has all the columns, and few enough
// rows to stay in L2 for each column of tiles. The CPU's prefetcher needs help if a tile reads only a few rows.
void read_source_once(const Method& method, const Sizes& sizes, const engine::Machine& machine, Blocking& blocking) {
  const std::int64_t fitting_rows = machine.second_cache() / 2 / (blocking.depth * bytes_of(method.source));
  blocking.columns = next_multiple(sizes.columns, blocking.tile_columns);
  blocking.rows = even_part(sizes.rows, std::min(blocking.rows, fitting_rows), blocking.tile_rows);
  const std::int64_t source_bytes = sizes.batches * sizes.rows * sizes.depth * bytes_of(method.source);
  // Narrow vectors take so many instructions for each line that the CPU can't run far enough ahead by itself.
  const bool falls_behind = info(machine.isa).vector_bytes < engine::cache_line &&
                            sizes.depth > max_unprefetched_depth && machine.outgrows_caches(source_bytes);
  blocking.prefetches_source =
      falls_behind || (blocking.tile_rows <= max_rows_to_prefetch && machine.outgrows_caches(4 * source_bytes));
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

// Whether several tiles use the same weights.
bool reuses_weights(const Sizes& sizes, const Blocking& blocking) { return sizes.rows > blocking.tile_rows; }

// Whether the tiles read large weights as they are given, and not in one pass from first to last.
bool has_far_rows(const Method& method, const Sizes& sizes, const Blocking& blocking) {
  return method.lanes == Lanes::columns && method.feed == Feed::as_given &&
         method.weight_bytes(sizes.depth * sizes.columns) > small_weights_bytes &&
         (reuses_weights(sizes, blocking) || sizes.columns > blocking.tile_columns);
}

// Whether the first tile of a column should copy its weights for the others.
bool pays_to_keep(const Method& method, const Sizes& sizes, const engine::Machine& machine, const Blocking& blocking) {
  if (!reuses_weights(sizes, blocking) || method.lanes != Lanes::columns) return false;
  if (method.interleaves() || method.converts()) return true;
  if (!has_far_rows(method, sizes, blocking)) return are_slow_to_load(method, sizes, machine);
  // Tiles of the widest vectors load few enough weights that a few of them can share the originals in L1.
  return sizes.rows > max_tiles_to_share_weights * blocking.tile_rows ||
         info(machine.isa).vector_bytes < engine::cache_line ||
         engine::sets_reached(sizes.weights_pitch) < min_sets_to_share_weights;
}

// Rows of weights that start in the same few sets of L1 evict one another. For one row of dst, that costs more than
// adding to its sums twice as often.
bool has_colliding_rows(const Sizes& sizes) {
  return sizes.rows == 1 && engine::sets_reached(sizes.weights_pitch) <= 2;
}

void choose_fetching(const Method& method, const Sizes& sizes, const engine::Machine& machine, Blocking& blocking) {
  const std::int64_t bytes = sizes.batches * method.weight_bytes(sizes.depth * sizes.columns);
  blocking.keeps_weights = pays_to_keep(method, sizes, machine, blocking);
  blocking.has_weights_in_memory = machine.outgrows_caches(2 * bytes);
  // A tile takes only a line or two from each row of bytes, which is too little to pay for such evictions.
  const bool evicts_too_much = has_colliding_rows(sizes) && bytes_of(method.weights) == 1;
  blocking.lone_tiles_prefetch = has_far_rows(method, sizes, blocking) && !reuses_weights(sizes, blocking) &&
                                 bytes > machine.second_cache() && sizes.weights_pitch >= min_prefetched_pitch &&
                                 !evicts_too_much;
}

// A block's sums stay in L1. If the weights' rows are far apart in memory, blocks are wider, so that each row is read
// in long pieces, and the sums stay in L2.
std::int64_t most_block_columns(const Method& method, const Sizes& sizes, const engine::Machine& machine,
                                const Blocking& blocking) {
  const std::int64_t near_sums = machine.first_cache() / 2 / 4;
  const std::int64_t far_sums = values_in_second_cache(machine);
  const std::int64_t most_rows = far_sums / blocking.tile_columns;
  std::int64_t columns = has_far_rows(method, sizes, blocking)
                             ? far_sums / std::min(next_multiple(sizes.rows, blocking.tile_rows), most_rows)
                             : near_sums / std::min(sizes.rows, most_rows);
  if (method.feed == Feed::panels_by_block) columns = blocking.tile_columns;
  if (!sizes.dst_pitch) return columns;
  // With a short K, writing dst is much of the work, and goes faster in long rows. The weights must still fit L1.
  const std::int64_t column_bytes = std::max<std::int64_t>(method.weight_bytes(sizes.depth), 1);
  return std::max(columns, std::min(machine.first_cache() / 2 / column_bytes, max_widened_columns));
}

// How much of K the weights of a column of tiles may cover, if they are to fit in `bytes`.
std::int64_t depth_within(std::int64_t bytes, const Method& method, const Blocking& blocking) {
  return 2 * bytes / method.weight_bytes(std::int64_t{2} * blocking.tile_columns);
}

// How many rows of unpacked weights a block takes, if each tile has all the rows of dst but only some of the columns.
std::int64_t streamed_depth(const Method& method, const Sizes& sizes, const engine::Machine& machine,
                            const Blocking& blocking) {
  if (blocking.lone_tiles_prefetch) {
    if (blocking.has_weights_in_memory) return max_prefetched_rows;
    const std::int64_t fitting = depth_within(machine.first_cache() / 2, method, blocking);
    return std::clamp(fitting, max_prefetched_rows / 2, max_prefetched_rows);
  }
  if (has_colliding_rows(sizes)) return streamed_rows / 2;
  return std::max(streamed_rows, streamed_bytes / std::max<std::int64_t>(sizes.weights_pitch, 1));
}

// The depth at which the weights of a column of tiles stay in a cache for as long as they are needed.
std::int64_t cached_depth(const Method& method, const Sizes& sizes, const engine::Machine& machine,
                          const Blocking& blocking) {
  const bool is_reused = reuses_weights(sizes, blocking);
  const bool is_far = has_far_rows(method, sizes, blocking);
  if (blocking.keeps_weights) {
    const std::int64_t dots =
        std::min(std::max(kept_dots, sizes.rows), values_in_second_cache(machine) / blocking.tile_columns);
    const std::int64_t depth = dots * factors_in_lane(method.dot);
    return is_far ? std::min(depth, std::max(4 * sizes.rows, 2 * streamed_rows)) : depth;
  }
  if (is_far) return is_reused ? max_prefetched_rows : streamed_depth(method, sizes, machine, blocking);
  if (method.lanes == Lanes::depth && is_reused) return depth_within(machine.first_cache() / 2, method, blocking);
  if (is_reused || method.feed == Feed::panels_by_block)
    return depth_within(machine.second_cache() / 4, method, blocking);
  return max_block_depth;
}

std::int64_t source_block_depth(const Method& method, SourceFeed feed) {
  if (feed == SourceFeed::whole) return max_block_depth;
  if (feed == SourceFeed::converted_by_block) return converted_block_depth;
  return bytes_of(method.staged_source()) == 4 ? transposed_block_depth / 2 : transposed_block_depth;
}

std::int64_t most_block_depth(const Method& method, const Sizes& sizes, const engine::Machine& machine,
                              const Blocking& blocking) {
  // If one tile has all of dst, nothing is read twice, so there is nothing to keep in a cache.
  const bool is_one_tile = method.lanes == Lanes::depth && !reuses_weights(sizes, blocking) &&
                           sizes.columns <= blocking.tile_columns && sizes.source_feed == SourceFeed::whole;
  if (is_one_tile || reads_one_stream(method, sizes, machine)) return max_stream_depth;
  const std::int64_t fastest =
      std::min(cached_depth(method, sizes, machine, blocking), source_block_depth(method, sizes.source_feed));
  const std::int64_t accurate = method.is_exact() ? 0 : sizes.depth / max_additions;
  return std::min(std::max(fastest, accurate), max_block_depth);
}

// A block has all the columns, so that each block of the source is copied once, and that copy stays in L2.
void fit_source_blocks(const Method& method, const Sizes& sizes, const engine::Machine& machine, Blocking& blocking) {
  blocking.columns = next_multiple(sizes.columns, blocking.tile_columns);
  const std::int64_t row_bytes = std::max(blocking.depth * bytes_of(method.staged_source()), 4 * blocking.columns);
  blocking.rows = even_part(sizes.rows, machine.second_cache() / 4 / row_bytes, blocking.tile_rows);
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

// The widest block, up to its present width, with which the busiest thread has hardly more columns than it must.
std::int64_t evenly_shared_columns(const Sizes& sizes, const Blocking& blocking) {
  const auto busiest = [&](std::int64_t width) {
    return std::min(sizes.columns, divide_up(divide_up(sizes.columns, width), blocking.shares) * width);
  };
  const std::int64_t least = busiest(blocking.tile_columns);
  std::int64_t width = blocking.columns;
  while (busiest(width) > least + least / 32) width -= blocking.tile_columns;
  return width;
}

// Shrinks the blocks so that each thread gets the same work. Cutting the columns is preferred, since a thread then
// reads only its own part of the weights.
void divide_among_threads(const Sizes& sizes, Blocking& blocking) {
  const std::int64_t row_blocks = divide_up(sizes.rows, blocking.rows);
  const std::int64_t blocks = sizes.batches * row_blocks * divide_up(sizes.columns, blocking.columns);
  if (sizes.batches * row_blocks % blocking.shares == 0 || blocks >= std::int64_t{16} * blocking.shares) return;
  const std::int64_t column_tiles = divide_up(sizes.columns, blocking.tile_columns);
  const std::int64_t row_tiles = divide_up(sizes.rows, blocking.tile_rows);
  const bool would_copy_source_twice = sizes.source_feed != SourceFeed::whole && row_tiles >= blocking.shares;
  if (!would_copy_source_twice &&
      (column_tiles >= min_columns_of_tiles_to_share * blocking.shares || column_tiles >= row_tiles)) {
    blocking.columns = evenly_shared_columns(sizes, blocking);
  } else if (blocks % blocking.shares != 0) {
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
  choose_fetching(method, sizes, machine, blocking);
  blocking.columns =
      even_part(sizes.columns, most_block_columns(method, sizes, machine, blocking), blocking.tile_columns);
  blocking.rows = even_part(sizes.rows, values_in_second_cache(machine) / blocking.columns, blocking.tile_rows);
  blocking.depth = even_part(sizes.depth, most_block_depth(method, sizes, machine, blocking),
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
