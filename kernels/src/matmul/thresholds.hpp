// The numbers at which a matmul changes its method or its blocks, each with its reason.
#pragma once

#include <cstdint>

namespace benchjit::matmul {

// Equal terms all round the same way. So many of them, and then as many such sums, stay inside a sum's bound.
inline constexpr std::int64_t max_additions = 384;
// A few rows of the source this long stay in the second cache while the weights stream past.
inline constexpr std::int64_t max_block_depth = 4096;

// With a shorter K, adding up the lanes costs more than transposing the weights does.
inline constexpr std::int64_t min_steps_along_depth = 4;
// With more rows, the weights are used often enough to pay for transposing them, or for rounding them to bf16.
inline constexpr std::int64_t max_rows_along_depth = 48;
// Weights this small stay in the nearest caches at any pitch.
inline constexpr std::int64_t small_weights_bytes = 64 << 10;

// Each row and each vector of a tile is a stream, and the first cache has only so many ways for them.
inline constexpr std::int64_t max_tile_rows = 12;
inline constexpr int max_tile_vectors = 8;
// A tile reaches them by 32-bit displacements.
inline constexpr std::int64_t max_tile_stride = std::int64_t{1} << 26;

// So many rows of the weights can be followed at once, however far apart they are.
inline constexpr std::int64_t streamed_rows = 32;
// A tile of so many dots hides the adding of its sums to the last tile's, and its weights nearly fit the first cache.
inline constexpr std::int64_t kept_dots = 160;
// What a tile that shares its weights with no other keeps in flight: memory's latency at its full speed.
inline constexpr std::int64_t prefetched_bytes = 16 << 10;

}  // namespace benchjit::matmul
