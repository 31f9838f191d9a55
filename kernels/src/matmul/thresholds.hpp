// The numbers at which a matmul changes its method or its blocks, each with its reason.
#pragma once

#include <cstddef>
#include <cstdint>

namespace benchjit::matmul {

// The most terms to add into one float sum. Rounding errors pile up when terms are equal, but sums of this many terms,
// and then a sum of this many such sums, stay inside the error bound.
inline constexpr std::int64_t max_additions = 384;
// A few rows of the source this long stay in L2 while the weights stream past.
inline constexpr std::int64_t max_block_depth = 4096;

// Lanes::depth needs K to fill this many vectors. With fewer, adding up the lanes costs more than transposing the
// weights.
inline constexpr std::int64_t min_steps_along_depth = 4;
// Adding up the lanes of one sum takes about as long as this many dots.
inline constexpr std::int64_t dots_to_add_lanes = 3;
// Transposing one 64-byte vector of the weights takes about as long as adding up the lanes in this many rows. A
// narrower one takes half as long.
inline constexpr std::int64_t rows_for_each_step = 3;
// With more rows, the weights are used often enough to pay for transposing them, or for rounding them to bf16.
inline constexpr std::int64_t max_rows_along_depth = 48;
// With this many, it pays to copy weights that lie along K already, so that each column starts on a cache line.
inline constexpr std::int64_t min_rows_to_align_weights = 96;
// Shorter columns aren't aligned, since the gaps would crowd the cache.
inline constexpr std::int64_t min_aligned_column_bytes = 256;
// With no more rows than this, transposing a few columns of weights costs more than the lanes that they leave empty.
inline constexpr std::int64_t max_rows_read_in_place = 3;
// A dst with no more columns than this is cheap to transpose, and would leave lanes or multipliers idle as it is.
inline constexpr std::int64_t max_columns_to_transpose_dst = 15;
// With this many short rows, transposing the source costs less than the lanes that the rows would leave empty.
inline constexpr std::int64_t min_rows_as_lanes = 64;
// A product of so few rows by so many short columns is faster with its inputs swapped, though dst is then transposed.
inline constexpr std::int64_t max_rows_to_swap = 2;
inline constexpr std::int64_t min_columns_to_swap = 64;
inline constexpr std::int64_t max_depth_to_swap = 256;
// With so few columns, and this much of K for each, widening the source to words would take most of the time.
inline constexpr std::int64_t max_columns_to_swap_words = 4;
inline constexpr std::int64_t min_depth_to_swap_words = 96;
// A copy of an input of up to this size stays in L2.
inline constexpr std::int64_t max_cached_copy_bytes = 512 << 10;
// This many consecutive elements fill at least one cache line, whatever their type.
inline constexpr std::int64_t min_source_piece = 64;
// With more columns, the product takes far longer than sending a copy of the source through memory.
inline constexpr std::int64_t max_columns_for_source_blocks = 128;
// A block of the source is shallow, so that it has enough rows to pay for fetching the weights. A transposed one is
// read in pieces as long as its columns, so it is shallower still, and half as deep in f32.
inline constexpr std::int64_t converted_block_depth = 1024;
inline constexpr std::int64_t transposed_block_depth = 256;
// With more columns, too many tiles would each convert the same source. 8-bit floats take the most instructions.
inline constexpr std::int64_t max_columns_to_convert_source = 32;
inline constexpr std::int64_t max_columns_to_convert_f8 = 2;
// A light product whose weights are copied in each call stays on one thread, if that copy is no larger than this.
inline constexpr std::int64_t max_unshared_copy_bytes = 4 << 20;
// A prefetcher that has found a stride runs up to this many of them ahead, and up to this many bytes.
inline constexpr std::int64_t prefetched_strides = 96;
inline constexpr std::int64_t max_slab_gap_bytes = 256 << 10;
// With fewer rows, dequantizing the weights takes most of the time, and rounding them to bf16 would add to it.
inline constexpr std::int64_t min_rows_to_round_weights = 6;
// If few rows use them, a larger f32 copy of the weights takes longer to write and read back than all the rest.
inline constexpr std::int64_t max_dequantized_bytes = 8 << 20;
// Flipping the source takes more instructions in a tile than flipping the weights. With more columns, that outweighs
// the pass over the source that it saves.
inline constexpr std::int64_t max_columns_to_flip_source = 256;
// Weights this small stay in the nearest caches, however far apart their rows are.
inline constexpr std::int64_t small_weights_bytes = 64 << 10;
// If more tiles use the same far-apart rows, or if those start in fewer of L1's sets, a copy of them is faster.
inline constexpr std::int64_t max_tiles_to_share_weights = 4;
inline constexpr std::int64_t min_sets_to_share_weights = 16;
// With more columns, the partial vector at the end of each row is too little of the work to copy the weights for.
inline constexpr std::int64_t max_columns_to_keep_for_ends = 128;

// Each row and each vector of a tile is read from its own place in memory, and L1 has only so many ways to hold them.
inline constexpr std::int64_t max_tile_rows = 12;
inline constexpr int max_tile_vectors = 8;
// With more rows, holding the source in registers leaves no more room than holding the weights does.
inline constexpr int max_rows_to_hold_source = 3;
// With no more rows than this, a tile does little but wait for weights that aren't in L2.
inline constexpr std::int64_t max_rows_for_one_stream = 2;
// A tile of one vector needs a panel this long, or calling it takes longer than its work.
inline constexpr std::int64_t min_stream_panel_bytes = 4 << 10;
// So few rows of the source stay in L2 even if they are this long.
inline constexpr std::int64_t max_stream_depth = 32768;
// It takes this many independent sums to keep two multipliers busy, since each addition waits for the one before it.
inline constexpr int min_tile_sums = 8;
// An epilogue repeats its code for every vector of a tile. With more post-ops, that would crowd the instruction cache.
inline constexpr std::size_t max_post_ops_in_tile = 4;
// An epilogue seldom has more constants than this.
inline constexpr int max_epilogue_constants = 3;
// Rows of dst that are this long are written at full speed.
inline constexpr std::int64_t max_widened_columns = 1024;
// A tile that runs this many dots along K has time to wait for lines of dst: those that other rows have evicted, and
// those that come from memory.
inline constexpr std::int64_t min_dots_to_hide_evictions = 13;
inline constexpr std::int64_t min_dots_to_hide_misses = 64;
// Each block fetches the weights again, so fewer rows than this aren't cut into low blocks to avoid such evictions.
inline constexpr std::int64_t min_rows_for_low_blocks = 32;
// A tile of fewer steps along K takes little longer than calling it. If a column has this many such tiles, one call
// runs them all, and the weights are too little of the work to need prefetching.
inline constexpr std::int64_t min_steps_for_own_call = 32;
inline constexpr std::int64_t min_repeated_tiles = 8;
// With this many columns of tiles for each, threads divide the columns rather than the rows.
inline constexpr std::int64_t min_columns_of_tiles_to_share = 4;
// A tile addresses its rows and vectors with 32-bit displacements, which limits the stride between them.
inline constexpr std::int64_t max_tile_stride = std::int64_t{1} << 26;

// How many rows of the weights can be read side by side at full speed, however far apart they are.
inline constexpr std::int64_t streamed_rows = 32;
// Rows that share a page are one stream to the CPU's prefetcher, so short rows can be taken this many bytes at a time.
inline constexpr std::int64_t streamed_bytes = 64 << 10;
// If they are this far apart, the CPU's prefetcher falls behind, so each tile prefetches the next one's weights. That
// lets a block have more rows of them.
inline constexpr std::int64_t min_prefetched_pitch = 1 << 10;
inline constexpr std::int64_t max_prefetched_rows = 128;
// The depth, in dots, of a tile that keeps its weights. It is long enough to hide the cost of adding its sums to those
// in memory, and short enough that the kept weights nearly fit L1.
inline constexpr std::int64_t kept_dots = 160;
// A tile that reads more rows of the source than this keeps memory busy without prefetching them.
inline constexpr int max_rows_to_prefetch = 4;
// Rows this short lie so close together that a tile reads them as one stream.
inline constexpr std::int64_t max_unprefetched_depth = 128;
// How far ahead a tile prefetches, in all its panels together, when no other tile uses its weights: about memory's
// latency times its bandwidth. The CPU's own prefetcher helps with a few panels, so they get no more than these each.
inline constexpr std::int64_t prefetched_bytes = 16 << 10;
inline constexpr std::int64_t max_lead_of_one_panel = 8 << 10;
inline constexpr std::int64_t max_lead_of_several_panels = 4 << 10;

}  // namespace benchjit::matmul
