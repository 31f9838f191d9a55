// The sizes at which the planner changes method, each with its reason. plan/plan.hpp explains the terms.
#pragma once

#include <cstddef>
#include <cstdint>
#include <numeric>

namespace benchjit::engine {

inline constexpr std::int64_t cache_line = 64;

// A sum's error bound allows each term 256 roundings, so a sum is added up in stages: in a register, in a table in
// memory, over that table's repeats, and over the threads' slabs. These limit the additions in each stage. With those
// that combine a vector's lanes, they come to less than 256.
inline constexpr int max_register_additions = 64;
inline constexpr int max_table_additions = 48;
inline constexpr int max_repeats = 64;
inline constexpr int max_slabs = 64;
// The limit for a register in a Rowwise routine, where softmax has an error bound of its own.
inline constexpr int max_rowwise_additions = 32;

// Waking a thread costs about as much as moving this many bytes through a core's own cache.
inline constexpr std::int64_t min_share_bytes = std::int64_t{224} << 10;
// Reading a byte that another core has just written costs about as much as moving this many through a core's own cache.
inline constexpr std::int64_t crossing_cost = 16;
// A step leaves its usual order for one in which data may cross between cores only if that repacks this many times
// less.
inline constexpr std::int64_t min_gain_to_cross_cores = 3;
// Threads that write strips of fewer columns than this, side by side, keep taking each other's cache lines.
inline constexpr std::int64_t min_shared_columns = 256;
// Avoiding such strips takes more passes, which a smaller tensor isn't worth. It keeps its strips, unless they have
// under half of min_shared_columns, and then it takes one thread.
inline constexpr std::int64_t min_elements_to_share_strips = 256 << 10;
// In a transfer, threads' strips of up to this size slow each other.
inline constexpr std::int64_t max_narrow_strip_bytes = 1 << 10;
// If each thread has this many turns of a loop, it matters little that some are left over.
inline constexpr std::int64_t min_uneven_turns = 4;
// Prefetchers run this far past the end of a slab, and would take the next one's lines from the thread that writes
// them.
inline constexpr std::int64_t slab_gap_bytes = 4 << 10;
// The bytes that a step moves for each element, where its formula isn't known: it reads an f32 and writes one.
inline constexpr std::int64_t usual_element_cost = 8;
// Moving an element into another order takes about this many times as long as copying it.
inline constexpr std::int64_t transposing_cost = 2;
// Broadcast values that are used this often are worth converting once, ahead of the step.
inline constexpr std::int64_t min_uses_to_prepare = 8;
// Threads need more uses, since in each call the converted values must travel from one core to the others.
inline constexpr std::int64_t min_uses_to_prepare_for_threads = 64;
// A view's rows must be this long for stores to bypass the caches. Shorter rows leave too many lines half written.
inline constexpr std::int64_t min_streamed_row = 1024;

// A formula's instruction count is estimated from the size of its code.
inline constexpr int usual_instruction_bytes = 6;
// The most vectors in a chunk. Four vectors of f32 narrow to one full register of bytes.
inline constexpr int max_parts = 4;
// A loop's own instructions cost little beside a stretch of this many vectors, or beside a formula of more bytes than
// this, which is therefore not unrolled.
inline constexpr std::int64_t min_stretch_parts = 4;
inline constexpr int max_unrolled_code_bytes = 160;
// A stretch is unrolled whole, so this limit on its vectors bounds the time to generate it.
inline constexpr std::int64_t max_stretch_parts = 64;
// In a shorter row, finding the row's end (Rows) costs more than permuting the broadcast values (Pattern).
inline constexpr std::int64_t min_row_length = 32;
// A broadcast input that would cut the run shorter than this is gathered, so that vectors stay full.
inline constexpr std::int64_t min_cut_run = 16;
// Filling a table of bytes pays if a row has this many elements for each entry.
inline constexpr std::int64_t min_uses_of_entry = 5;
// The most that repeated tables of slots may take. They must stay in L1 while the tensors flow through it, which
// matters more than the alignment that repeating gains.
inline constexpr std::int64_t max_repeated_bytes = 10 << 10;
// If the slotted inputs and one run are larger than this together, those inputs are read from L2 again for each run. So
// several runs are then walked side by side.
inline constexpr std::int64_t max_reread_bytes = 48 << 10;
// More runs than this side by side upset the prefetchers. With one stream, the limit is doubled. Their stride is
// limited because 32-bit displacements reach them.
inline constexpr std::int64_t max_runs_abreast = 4;
inline constexpr std::int64_t max_abreast_stride = std::int64_t{1} << 25;
// Many short runs may be side by side if they have no more elements than this, in all operands together. They then stay
// in the cache from one stretch to the next.
inline constexpr std::int64_t max_elements_abreast = 16 << 10;
// More runs side by side than this are a loop.
inline constexpr std::int64_t max_unrolled_abreast = 8;
// Runs are chained (see Pattern) only if there are this many. Fewer don't pay for emptying the table of recent totals.
inline constexpr std::int64_t min_chained_runs = 16;

// A transfer with more operands would run out of registers for its pointers.
inline constexpr std::size_t max_transfer_operands = 8;
// With this many short runs unrolled, the loop's own instructions cost little.
inline constexpr std::int64_t max_unrolled_runs = 16;
// Unrolled code reaches its elements by 32-bit displacements, which hold 64 strides of this many elements.
inline constexpr std::int64_t max_unrolled_stride = std::int64_t{1} << 22;
// A tile's code is unrolled. To keep it in the instruction cache, these limit the cells along a side and the bytes of
// the formula's code.
inline constexpr std::int64_t max_side = 64;
inline constexpr std::int64_t max_tile_code_bytes = 8 << 10;
// A side that would be cut into no more tiles than this may be unrolled whole.
inline constexpr std::int64_t max_tiles_in_side = 4;
// A formula has to wait for its transposed tile to reach the stack. With fewer cells, the wait outweighs the work.
inline constexpr std::int64_t min_formula_cells = 256;
// Prefetchers can follow this many streams of reads, if this many bytes of each are read before moving to the next.
inline constexpr std::int64_t max_streams = 16;
inline constexpr std::int64_t min_burst_bytes = 1024;
// They follow one instruction's addresses from turn to turn only if those advance by less than this.
inline constexpr std::int64_t max_followed_stride_bytes = 2 << 10;
// A tile of one column reads its rows out of order, which the prefetchers bear only for this many, or twice
// as many narrow ones.
inline constexpr std::int64_t lone_column_rows = 8;
// Addresses this far apart share a set of L1. Writing more than this many lines of one set in succession stalls.
inline constexpr std::int64_t cache_way_bytes = 4096;
inline constexpr std::int64_t max_lines_in_set = 4;
// Columns that are this close together are written to the cache as fast in any order, since a few tiles' worth fit L1
// whole.
inline constexpr std::int64_t max_close_column_bytes = 512;
// Addresses at this stride come back to the same set after this many steps.
constexpr std::int64_t sets_reached(std::int64_t stride_bytes) {
  return cache_way_bytes / std::gcd(stride_bytes, cache_way_bytes);
}

// Shorter rows cost more to transpose than to leave across partly empty vectors.
inline constexpr std::int64_t min_length_to_fill_lanes = 32;
// No cache holds a longer row, so a Rowwise routine would gain nothing.
inline constexpr std::int64_t max_row_length = std::int64_t{1} << 22;
// The greatest distance between the rows of a batch, which are reached by 32-bit displacements.
inline constexpr std::int64_t max_pitch = std::int64_t{1} << 24;
// The most elements in a piece of a row (see RowGeometry), since a piece is unrolled whole.
inline constexpr std::int64_t max_piece = 256;
// Short rows are transposed, so that each lane has its own row. Transposing one tensor costs about as much as one pass
// over rows of this length wastes on empty lanes and on combining each row's lanes.
inline constexpr std::int64_t turning_length = 16;
// The most rows in a batch. The work on a row's totals is one long chain of dependent instructions, and with this many
// rows several chains overlap.
inline constexpr std::int64_t max_batch_rows = 32;
// Slabs of up to this many elements in all are allowed even if they are larger than the tensor.
inline constexpr std::int64_t max_spare_elements = std::int64_t{1} << 16;
// A formula of this many bytes has time to spare for prefetches. In a shorter one they only compete with the loads.
inline constexpr int long_formula_bytes = 80;

}  // namespace benchjit::engine
