// Cuts a transfer between layouts into tiles, and orders them so that both sides use whole cache lines.
#pragma once

#include <cstdint>
#include <vector>

#include "engine/plan/axes.hpp"
#include "engine/plan/plan.hpp"
#include "engine/plan/runs.hpp"

namespace benchjit::engine {

// `nest` is what lies around runs of `run` elements that are consecutive on both sides.
bool is_worth_tiles(const Nest& nest, std::int64_t run, const TransferTypes& types);

// The runs are the tiles' cells.
std::vector<Routine> plan_tiles(Nest nest, const Loop& run, const TransferTypes& types, const Fit& fit,
                                const Machine& machine);

// The most that transposing it takes.
int tile_registers(const emit::Tile& tile, DataType type, const Machine& machine);

// Its columns follow one another where they are written.
bool is_packed(const emit::Tile& tile);

// Its stores start and end at multiples of this many elements.
std::int64_t store_spacing(const emit::Tile& tile);

}  // namespace benchjit::engine
