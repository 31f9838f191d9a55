// Writes whole tensors. One too large to stay in the caches is written past them, at about twice the speed.
#pragma once

#include <cstddef>
#include <functional>
#include <span>

namespace benchjit::driver {

// Says where a piece's bytes are. If `place` isn't null, it may write them there and return that, which saves a copy.
using PieceSource = std::function<const std::byte*(std::size_t piece, std::byte* place)>;

// Writes each piece of `piece_bytes`, the last of which may be shorter. It runs on several threads.
void write_pieces(std::span<std::byte> tensor, std::size_t piece_bytes, const PieceSource& source_of);

// `element` is of 1, 2, 4 or 8 bytes.
void write_repeated(std::span<std::byte> tensor, std::span<const std::byte> element);

}  // namespace benchjit::driver
