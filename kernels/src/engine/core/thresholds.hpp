// The numbers at which the planner changes its mind, each with its reason.
#pragma once

#include <cstddef>
#include <cstdint>

namespace benchjit::engine {

inline constexpr std::int64_t cache_line = 64;

// The bound on a sum's error, 256 roundings, limits how many additions any term may pass through. With the tree over a
// vector's lanes, these add up to less.
inline constexpr int max_register_additions = 64;
inline constexpr int max_table_additions = 48;
inline constexpr int max_repeats = 64;
inline constexpr int max_slabs = 64;
// In a Rowwise routine, where softmax has a bound of its own.
inline constexpr int max_rowwise_additions = 32;

// Waking a thread costs about as much as moving this many bytes through a core's own cache.
inline constexpr std::int64_t min_share_bytes = std::int64_t{224} << 10;
// Broadcast values that are used this often are worth converting once, ahead of the step.
inline constexpr std::int64_t min_uses_to_prepare = 8;
// In a view, stores that bypass the caches would leave too many lines of shorter rows half written.
inline constexpr std::int64_t min_streamed_row = 1024;

// A formula's cost is told from the size of its code.
inline constexpr int usual_instruction_bytes = 6;
// The vectors of f32 that fill one register of bytes.
inline constexpr int max_parts = 4;
// A stretch of this many vectors hides the loop's own instructions, and so does a formula of more bytes than this.
inline constexpr std::int64_t min_stretch_parts = 4;
inline constexpr int max_unrolled_code_bytes = 160;
// A stretch is unrolled whole, so this bounds the time to generate it.
inline constexpr std::int64_t max_stretch_parts = 64;
// Below this, finding a row's end costs more than permuting slotted values.
inline constexpr std::int64_t min_row_length = 32;
// A broadcast input that would cut the run shorter than this is gathered, so that vectors stay full.
inline constexpr std::int64_t min_cut_run = 16;
// A table of bytes pays for a row this many times as long.
inline constexpr std::int64_t min_uses_of_entry = 5;
// Repeated slots must outlast the tensors flowing past them in the first cache; that matters more than alignment.
inline constexpr std::int64_t max_repeated_bytes = 10 << 10;
// Slotted inputs of more than this come from the second cache for each run, unless runs go side by side.
inline constexpr std::int64_t max_reread_bytes = 48 << 10;
// More runs side by side upset prefetchers, and they are reached by 32-bit displacements.
inline constexpr std::int64_t max_runs_abreast = 4;
inline constexpr std::int64_t max_abreast_stride = std::int64_t{1} << 25;
// A few runs this close together are one stream to a prefetcher.
inline constexpr std::int64_t max_close_stride = 128;
// Fewer runs don't pay for emptying a table of recent totals.
inline constexpr std::int64_t min_chained_runs = 16;

// A transfer with more operands would run out of pointers.
inline constexpr std::size_t max_transfer_operands = 8;
// This many short runs hide their loop's own instructions.
inline constexpr std::int64_t max_unrolled_runs = 8;
// Unrolled code reaches its elements by 32-bit displacements, which hold 64 strides of this many elements.
inline constexpr std::int64_t max_unrolled_stride = std::int64_t{1} << 22;
// A tile is unrolled, so these keep its code within the cache of instructions: its cells a side, and its formula.
inline constexpr std::int64_t max_side = 64;
inline constexpr std::int64_t max_tile_code_bytes = 8 << 10;
// A formula waits for its tile to reach the stack, which costs more than a tile of fewer cells takes.
inline constexpr std::int64_t min_formula_cells = 256;
// Prefetchers follow this many streams of reads, if each is read this far before the next have their turn.
inline constexpr std::int64_t max_streams = 16;
inline constexpr std::int64_t min_burst_bytes = 1024;
// Addresses this far apart share a set of the first cache, and writing more lines of one set in a row stalls.
inline constexpr std::int64_t cache_way_bytes = 4096;
inline constexpr std::int64_t max_lines_in_set = 4;

// No cache holds a longer row, so taking its steps together gains nothing.
inline constexpr std::int64_t max_row_length = std::int64_t{1} << 22;
// The rows of a batch are reached by 32-bit displacements.
inline constexpr std::int64_t max_pitch = std::int64_t{1} << 24;
// A piece of a row is unrolled whole.
inline constexpr std::int64_t max_piece = 256;
// A pass over a row this short pays as much for its empty lanes and its own totals as a tensor does for transposing.
inline constexpr std::int64_t turning_length = 16;
// The work on a batch's totals is one long chain of instructions. With this many rows, several chains overlap.
inline constexpr std::int64_t max_batch_rows = 32;
// Slabs for this many elements are too small to matter.
inline constexpr std::int64_t max_spare_elements = std::int64_t{1} << 16;
// Beside a shorter formula, prefetches only take the loads' place.
inline constexpr int long_formula_bytes = 80;

}  // namespace benchjit::engine
