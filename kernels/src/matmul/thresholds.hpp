// The numbers at which a matmul changes its method or its blocks, each with its reason.
#pragma once

#include <cstdint>

namespace benchjit::matmul {

// A sum of so many terms in one register stays well inside a sum's bound, and one of bytes inside an s32.
inline constexpr std::int64_t max_block_depth = 4096;

// With a shorter K, adding up the lanes costs more than transposing the weights does.
inline constexpr std::int64_t min_steps_along_depth = 4;
// With more rows, the weights are used often enough to pay for their transposing.
inline constexpr std::int64_t max_rows_along_depth = 24;
// With more rows, packing pays even where the weights could be used as they lie.
inline constexpr std::int64_t max_rows_as_given = 12;
// Weights this small stay in the nearest caches at any pitch.
inline constexpr std::int64_t small_weights_bytes = 64 << 10;
// Up to so many rows, the time goes on reading the weights, and a dot of bf16 can't pay for interleaving them.
inline constexpr std::int64_t max_rows_widening_bf16 = 4;

// Prefetchers follow about so many rows of the weights at once.
inline constexpr std::int64_t streamed_rows = 16;
// Rows of the weights are packed in pieces this long, so that prefetchers get going.
inline constexpr std::int64_t packed_row_bytes = 1024;
// How far ahead a tile asks for weights that no other tile reads: memory's latency at its full speed.
inline constexpr std::int64_t prefetch_distance = 1024;

// A tile reaches its rows and its columns by 32-bit displacements.
inline constexpr std::int64_t max_tile_stride = std::int64_t{1} << 26;

}  // namespace benchjit::matmul
