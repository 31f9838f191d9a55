// Cuts a transfer between layouts into tiles, and orders them so that both sides use whole cache lines.
#pragma once

#include <cstdint>
#include <vector>

#include "engine/plan/axes.hpp"
#include "engine/plan/plan.hpp"
#include "engine/plan/runs.hpp"

namespace benchjit::engine {

// Whether to transpose in tiles. `nest` is the loops around runs of `run` elements, which are consecutive in both
// tensors.
bool is_worth_tiles(const Nest& nest, std::int64_t run, const TransferTypes& types);

// Each run becomes one cell of a tile.
std::vector<Routine> plan_tiles(Nest nest, const Loop& run, const TransferTypes& types, const Fit& fit,
                                const Machine& machine);

// The most vector registers that transposing the tile takes.
int tile_registers(const emit::Tile& tile, DataType type, const Machine& machine);

// Whether the tile's columns are written one right after another.
bool is_packed(const emit::Tile& tile);

// The tile's stores start and end at multiples of this many elements.
std::int64_t store_grain(const emit::Tile& tile);

}  // namespace benchjit::engine
