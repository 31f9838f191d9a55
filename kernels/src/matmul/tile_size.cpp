#include "matmul/tile_size.hpp"

#include <algorithm>
#include <limits>

#include "matmul/thresholds.hpp"
#include "matmul/tile.hpp"
#include "rounding.hpp"

namespace benchjit::matmul {
namespace {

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

// If threads divide the columns of tiles, the first may get one more than the last. This is its work over the mean.
double imbalance(const Method& method, const Sizes& sizes, int shares, std::int64_t all_vectors, int vectors) {
  if (shares == 1 || sizes.batches != 1 || method.lanes == Lanes::depth) return 1;
  const std::int64_t tiles = divide_up(all_vectors, vectors);
  if (tiles < min_columns_of_tiles_to_share * shares) return 1;
  return static_cast<double>(next_multiple(tiles, shares) * vectors) / static_cast<double>(all_vectors);
}

}  // namespace

// With very few rows, the time goes on fetching packed weights. That is fastest in one stream, from first to last,
// which takes a tile of one vector that runs far along K. Such a tile must also be quick enough to keep pace.
bool reads_one_stream(const Method& method, const Sizes& sizes, const engine::Machine& machine) {
  const bool loads_whole_lines = method.vector_lanes == engine::cache_line / 4 && !method.converts();
  return method.feed == Feed::panels && sizes.rows <= max_rows_for_one_stream &&
         method.weight_bytes(sizes.depth * sizes.columns) > machine.second_cache() &&
         method.weight_bytes(sizes.depth * method.vector_lanes) >= min_stream_panel_bytes &&
         (loads_whole_lines || (method.scales_sums && method.has_nibbles()));
}

void choose_tile(const Method& method, const Sizes& sizes, const Reach& reach, const engine::Machine& machine,
                 Blocking& blocking) {
  const int columns_in_vector = method.lanes == Lanes::depth ? 1 : method.vector_lanes;
  const std::int64_t all_vectors = divide_up(sizes.columns, columns_in_vector);
  const TileLimits most = tile_limits(method, sizes, reach, machine, blocking.shares, all_vectors);
  double least = std::numeric_limits<double>::infinity();
  for (int vectors = 1; vectors <= most.vectors; ++vectors) {
    const double unevenness = imbalance(method, sizes, blocking.shares, all_vectors, vectors);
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
      const double cycles =
          unevenness * rereading *
          (static_cast<double>(divide_up(all_vectors + 1, vectors) - 1) * down(vectors) + down(all_vectors % vectors));
      if (cycles >= least) continue;
      least = cycles;
      blocking.tile_rows = rows;
      blocking.tile_columns = vectors * columns_in_vector;
    }
  }
  if (least == std::numeric_limits<double>::infinity()) throw emit::OutOfRegisters("no tile fits the registers");
}

}  // namespace benchjit::matmul
