// Cuts a transfer between layouts into tiles, and orders them so that both sides use whole cache lines.
#pragma once

#include <cstdint>
#include <vector>

#include "engine/plan/axes.hpp"
#include "engine/plan/plan.hpp"

namespace benchjit::engine {

struct TileTypes {
  DataType from;
  DataType to;
  bool copies;
};

// `nest` is what lies around runs of `run` elements that are consecutive on both sides.
bool is_worth_tiles(const Nest& nest, std::int64_t run, const TileTypes& types);

// The runs are the tiles' cells.
std::vector<Routine> plan_tiles(Nest nest, const Loop& run, const TileTypes& types, const Fit& fit,
                                const Machine& machine);

// The same walk in another order, where its runs are too short to use up the lines that they read.
std::vector<Walk> blocked_for_short_runs(Walk walk, const TileTypes& types, const Caches& caches);

// The most that transposing it takes.
int tile_registers(const emit::Tile& tile, DataType type, const Machine& machine);

// Its columns follow one another where they are written.
bool is_packed(const emit::Tile& tile);

// Its stores start and end at multiples of this many elements.
std::int64_t store_spacing(const emit::Tile& tile);

}  // namespace benchjit::engine
