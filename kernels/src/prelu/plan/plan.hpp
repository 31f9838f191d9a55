// A PReLU problem as a few loop nests with strides: a plain value, which the generator turns into code.
//
// Slopes are addressed by slot: their offset in the source's own layout with the broadcast dimensions taken out.
// Weights that are laid out like that already are used where they lie. Others are repacked into scratch before the
// computation, and their gradient is unpacked after it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "benchjit/cpu.hpp"
#include "benchjit/emit/registers.hpp"
#include "benchjit/prelu.hpp"
#include "sweep/sweep.hpp"

namespace benchjit::prelu {

struct Machine {
  Isa isa;
  int threads;
  Caches caches;
};

// `passed` is what a positive x lets through: src forward, diff_dst backward. `slab` is a thread's own part of scratch.
enum class Buffer : std::uint8_t { src, weights, passed, result, diff_weights, scratch, slab };

struct View {
  Buffer buffer = Buffer::scratch;
  std::int64_t byte_offset = 0;
  DataType type = DataType::f32;
};

inline bool broadcasts(const Loop& loop) { return loop.stride.b == 0; }

// A block is the elements of one load of the source: `parts` vectors, once converted for computing.

// Rows of a block or more, each with one slope. The run is walked in whole blocks whatever the row length, so a block
// may hold the end of one row and the start of the next. `a` is the source and `b` the slot.
struct Rows {
  int parts;
  std::int64_t row_length;
  std::int64_t cycle;  // After this many rows the slots start again from 0; 0 for never.
};

inline constexpr int padding_slot = -1;

// Any arrangement of slopes that repeats with each step. `a` is the source and `b` the slot.
struct Pattern {
  int parts;
  std::vector<int> slots;  // For each element of a step, counted from `b`.
  int resident_vectors;    // If the slopes stay in registers for a whole run, how many; else 0.
  // Backward, runs with the same slopes are taken together, so that their terms reach the table of sums as one.
  Loop fused;    // Side by side, adding in registers.
  Loop chained;  // One after another, adding in a table of recent sums.
};

// The kinds of move take `a` as what they read and `b` as what they write.
struct Transfer {
  View from;
  View to;
  std::vector<Loop> summed;  // What is read is the sum over these loops, innermost first.
  bool tames = false;        // Writes slopes ready for use; see emit::tame.
};

struct Copy {
  Transfer transfer;
};

// A tile of `rows` stretches of the run, `row_stride` apart, each element of which goes to a stretch of its own.
struct Transpose {
  Transfer transfer;
  int rows;
  std::int64_t row_stride;
  std::int64_t column_stride;
};

struct Clear {
  View target;
};

struct Routine {
  Sweep sweep;
  std::variant<Rows, Pattern, Copy, Transpose, Clear> work;
};

// Its shares run at the same time, each doing its part of every routine in turn.
struct Stage {
  std::vector<Routine> routines;
  int shares = 1;
  int slices = 1;  // A share goes round the routines this many times, doing a slice of each.
};

// The bound on a sum's error, 256 roundings, limits how many additions any term may pass through. With the tree over a
// vector's lanes, these add up to less.
inline constexpr int max_register_additions = 64;
inline constexpr int max_table_additions = 48;
inline constexpr int max_repeats = 64;
inline constexpr int max_slabs = 64;

enum class Summation : std::uint8_t {
  assign,      // Each slot is reached once.
  add,         // Into a slab, which starts as zero.
  compensated  // The same by Kahan's method, for more than max_table_additions.
};

struct Sums {
  Summation summation = Summation::assign;
  View view;
  std::int64_t carries_byte_offset = 0;  // These two tables follow the sums in a slab, where they are needed.
  std::int64_t recent_byte_offset = 0;
};

// What the computing routines have in common.
struct Arithmetic {
  Direction direction;
  DataType stored;       // The source's type.
  emit::VecShape shape;  // What products are computed in.
  View slopes;
  bool slopes_ready;  // They are of the computing type, and tame.
  Sums sums;
  bool streams;  // The tensors outgrow the caches, so results should bypass them.

  bool backward() const { return direction == Direction::backward; }
  int lanes() const { return shape.lanes(); }
};

struct Plan {
  std::string name;
  Arithmetic arithmetic;
  std::vector<Stage> stages;
  std::int64_t scratch_bytes = 0;
  std::int64_t slabs_byte_offset = 0;
  std::int64_t slab_bytes = 0;
};

// For a valid description.
Plan make_plan(const PreluDesc& desc, const Machine& machine);

}  // namespace benchjit::prelu
