// Chooses how many rows and columns of dst a tile has.
#pragma once

#include "matmul/blocking.hpp"

namespace benchjit::matmul {

// Sets the tile's size in `blocking`, whose `shares` must be set already. Throws emit::OutOfRegisters if no tile fits.
void choose_tile(const Method& method, const Sizes& sizes, const Reach& reach, const engine::Machine& machine,
                 Blocking& blocking);

// Whether a tile has one vector, and runs far along K.
bool reads_one_stream(const Method& method, const Sizes& sizes, const engine::Machine& machine);

}  // namespace benchjit::matmul
