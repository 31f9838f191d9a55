// Writes whole tensors. One that is too large to stay in the caches gets streaming stores, which are about twice as
// fast.
#pragma once

#include <cstddef>
#include <functional>
#include <span>

namespace benchjit::driver {

// Returns the address of a piece's bytes. If `place` isn't null, it is where they belong: the function may write them
// there and return it, which saves a copy.
using PieceSource = std::function<const std::byte*(std::size_t piece, std::byte* place)>;

// Writes each piece of `piece_bytes`, the last of which may be shorter. It runs on several threads.
void write_pieces(std::span<std::byte> tensor, std::size_t piece_bytes, const PieceSource& source_of);

// Fills the tensor with copies of `element`, which has 1, 2, 4 or 8 bytes.
void write_repeated(std::span<std::byte> tensor, std::span<const std::byte> element);

}  // namespace benchjit::driver
