// Writes whole tensors. One too large to stay in the caches is written past them, at about twice the speed.
#pragma once

#include <cstddef>
#include <functional>
#include <span>

namespace benchjit::driver {

// Copies each piece of `piece_bytes`, the last of which may be shorter, from where `source_of` its number says. It runs
// on several threads.
void write_pieces(std::span<std::byte> tensor, std::size_t piece_bytes,
                  const std::function<const std::byte*(std::size_t piece)>& source_of);

// `element` is of 1, 2, 4 or 8 bytes.
void write_repeated(std::span<std::byte> tensor, std::span<const std::byte> element);

}  // namespace benchjit::driver
