// A computation as a few loop nests with strides: a plain value, which the generator turns into code.
//
// Generated code keeps two indices. `a` is an element's offset in the walked tensor, whose order the loops follow. `b`
// is usually its slot: its offset in the same layout with the broadcast dimensions taken out. The innermost loop covers
// a run of consecutive elements, a stretch at a time. Within a run, each operand keeps step with `a` or `b`, or stands
// still. In the loops around the run it may have strides of its own: see Position.
//
// For example, take y = x * w, with x and y of 2x19x50 in aBx16b, and w of 1x19x1:
//
// 1. Axes (axes.hpp). Innermost first, the layout is these digits of an index. Slots (placement.hpp) give each a second
//    stride, which is 0 where w is broadcast.
//
//      axis                 size   a      b
//      channel in a block   16     1      1
//      pixel                50     16     0
//      block                2      800    16
//      image                2      1600   0
//
//    Channel c has slot c, which is also its offset in w, so w needs no repacking.
// 2. Nests (axes.hpp). 19 channels are one whole block and one with 13 lanes of padding, so there are two nests of
//    loops, each {16, 50, 2 images}: from (a, b) = (0, 0), and from (800, 16).
// 3. Routines (methods.hpp). In each nest the two inner loops are one run of 800 consecutive elements, in which the
//    same 16 slots repeat. So each becomes a Pattern with one resident vector, in a Walk with the loop over images:
//
//      for each image:  w16 = load(w + b);  for each stretch of 64:  4 x store(y + a, load(x + a) * w16)
//
//    The second Pattern marks 13 of every 16 elements as padding, whose results are zero.
// 4. Calls (calls.hpp). The two routines are one Stage, and each thread gets an equal part of each Walk.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "benchjit/cpu.hpp"
#include "benchjit/emit/units.hpp"
#include "engine/core/chunk.hpp"
#include "engine/core/computation.hpp"
#include "engine/core/thresholds.hpp"
#include "engine/core/walk.hpp"

namespace benchjit::engine {

struct Machine {
  Isa isa;
  int threads;
  Caches caches;
  bool has_wide_cpu = false;   // The CPU has AVX-512, whatever `isa` is.
  int withheld_registers = 0;  // Vector registers that the planner must not count on.

  int registers() const { return info(isa).vector_registers - withheld_registers; }
  // The sizes of L1 and L2, or usual ones if the CPU doesn't tell.
  std::int64_t first_cache() const { return static_cast<std::int64_t>(caches.l1 != 0 ? caches.l1 : 32 << 10); }
  std::int64_t second_cache() const { return static_cast<std::int64_t>(caches.l2 != 0 ? caches.l2 : 512 << 10); }
  // Whether tensors of this size, all together, can't stay in the caches from one call to the next.
  bool outgrows_caches(std::int64_t bytes) const { return bytes > static_cast<std::int64_t>(caches.last()); }
};

// How an operand's element is found, before any drift is added.
enum class Reach : std::uint8_t {
  dense,     // At `a`.
  slotted,   // At its slot. In a Rowwise routine, that is the number of its row.
  scalar,    // It stays the same throughout a run.
  gathered,  // A broadcast input whose values are permuted into place. Only its drift locates them.
  followed,  // At `b`. It is the one input in another layout, in a transfer (see Straight).
  // The rest are only for Rowwise routines.
  column,       // At its place along the row.
  local_dense,  // A temporary in the slab, with a value for each element of the current batch of rows.
  local_row,    // A temporary on the stack, with a value for each row of the batch.
};

// How terms are added to a table of totals, which is in memory and has an entry for each slot.
enum class Tally : std::uint8_t {
  assign,      // They are stored, since each slot is reached only once.
  combine,     // They are combined with the entry, which starts as neutral_term().
  compensated  // The same by Kahan's method, for a sum of more than max_table_additions.
};

struct Totalling {
  emit::Binary combine = emit::Binary::add;
  Tally tally = Tally::assign;
  // Two more tables in the slab, where needed: Kahan's corrections, and the totals of recent terms, which are added to
  // the main table from time to time.
  View carries{};
  std::optional<View> recent = std::nullopt;
};

struct Binding {
  OperandId operand;
  Use use;
  Reach reach;
  View view;
  Preparation prepare{};                             // Empty if the view's values are prepared already.
  Totalling totalling{};                             // For a total.
  std::optional<OperandId> stand_in = std::nullopt;  // Set if `view` is of a temporary copy of the operand.

  bool is_constant() const { return reach == Reach::scalar && !view.track; }
  bool is_dense_result() const { return use == Use::result && reach == Reach::dense; }
};

// The one result of a step that may bypass the caches: the first that is dense.
const Binding* streamable(std::span<const Binding> bindings);

// What a formula needs, and how it fits the registers. Dry runs find this: they emit its code and throw that away.
struct Fit {
  emit::VecShape shape;
  int parts = 1;       // The most vectors in a chunk.
  bool holds = false;  // Broadcast inputs stay in registers. Otherwise the formula reads each when it asks for it.
  int vectors = 0;     // Vector registers for the formula itself, and one for each input that is held.
  int generals = 0;
  int code_bytes = 0;  // The size of the formula's code for each vector.
  int streams = 0;     // Operands that are loaded or stored as whole vectors.
  int slotted_inputs = 0;
  bool loads_bits = false;  // It reads an input unconverted, so that input must be consecutive in memory.
  bool gathers = false;
  bool has_total = false;
  // How many registers a long run of one total is spread over, so that one addition needn't wait for the last.
  int accumulators = 2;
  std::optional<emit::ByteDomain> tabulates = std::nullopt;  // Set if a table of bytes beats the formula.
  // The smallest element size among the computing type and the streams.
  int narrowest_bytes = 4;

  int lanes() const { return shape.lanes(); }
  // An estimate of the formula's instructions for each vector.
  int instructions() const { return code_bytes / usual_instruction_bytes; }
  // How many elements this many accumulators may take, before they must be added to the table of totals and emptied.
  std::int64_t span(int registers) const { return std::int64_t{max_register_additions} * registers * lanes(); }
};

// A step's formula, with where each of its operands is.
struct Arithmetic {
  Formula formula{};
  Fit fit{};
  std::vector<Binding> bindings;

  const Binding* find(OperandId operand) const;
  const Binding* first(Use use) const;
  // Whether an input is dense and has elements as large as `result`'s, so that the two could be one tensor.
  bool has_input_like(const Binding& result) const;
};

// A routine for rows that each have one slot, and are at least a chunk long. The run is walked in whole chunks whatever
// the row length, so a chunk may hold the end of one row and the start of the next. Where nothing is slotted, the run
// is one row.
struct Rows {
  int parts;
  std::int64_t row_length;
  int accumulators;
  int unrolled;  // Chunks in a turn of the main loop.
};

// A routine for any arrangement of slots that repeats with each stretch.
struct Pattern {
  int parts;
  std::vector<int> slots;     // For each element of a stretch, counted from `b`.
  std::vector<Loop> loops{};  // The nest's loops, whose strides locate the gathered inputs.
  // If not 0, each slotted input and total stays in registers for a whole run, and the slots fill this many vectors.
  int resident_vectors = 0;
  int accumulators = 0;  // The registers for a resident total.
  // Several runs with the same slots may be taken together, in one of two ways. Abreast, they are walked side by side:
  // slotted inputs are read once for them all, and their terms are combined in registers. Chained, they are walked one
  // after another, and their terms are combined in the table of recent totals.
  Loop abreast{};
  Loop chained{};
};

// A routine from bytes to bytes, for runs that each have one slot. For each run, the formula fills a table with the
// result for every byte, and the run's elements are looked up in it.
struct LookUp {
  emit::ByteDomain domain;
};

// A transfer is a routine with one input in another layout than the result: the followed input. This one copies runs
// that are consecutive in both.
struct Straight {
  // Loops of `b`, innermost first, over which the followed input's values are reduced with `combine`.
  std::vector<Loop> folds{};
  emit::Binary combine = emit::Binary::add;
  std::int64_t padding = 0;                // Zeros to write after each run.
  std::vector<Position> runs{Position{}};  // The starts of the short runs that are unrolled at each point of the walk.
};

// A transfer that writes a few whole vectors at each point of its walk. It loads vectors of consecutive elements
// (windows) from the followed input, and permutes their lanes into place.
struct Gathering {
  std::vector<std::optional<Position>> elements;  // Where each element of the result is read. Padding has none.
  std::int64_t spacing = 1;                       // The stride between the result's elements: more than 1 in a view.

  // Whether the input's elements are consecutive, so that only the result has gaps.
  bool reads_in_order() const;
};

// A transfer that transposes a tile at each point of its walk.
struct Tiles {
  emit::Tile tile;  // Counted in the followed input's elements.
  bool copies;      // The step only copies. Otherwise the tile is transposed to the stack, where the formula reads it.
  std::vector<Position> down;    // The position of each element within a column, without its padding.
  std::vector<Position> across;  // The position of each column's start.
  Loop turns{};  // A loop over groups of columns, so that a long formula is unrolled for only one group.
  std::vector<std::int64_t> prefetched{};  // Offsets from `b` in the followed input to prefetch.
};

struct Fill {
  View target;
  std::uint64_t bits = 0;
};

// Where the rows of a Rowwise routine lie. A row is `length` elements, in pieces of `piece` consecutive ones.
// `neighbours` is the innermost loop over rows, whose stride is the pitch, and `groups` are the loops around it. `b`
// counts rows.
//
//   rows along c of     piece   piece_stride   pitch   neighbours
//   nc                  C       0              C       N
//   nchw                1       HW             1       HW
//   nChw16c             16      16 HW          16      HW
struct RowGeometry {
  std::int64_t length;
  std::int64_t piece;
  Position piece_stride;
  Loop neighbours;
  std::vector<Loop> groups;

  std::int64_t pitch() const { return neighbours.stride.a; }
  bool is_consecutive() const { return piece_stride.a == 0; }
};

// Whether an input of a Rowwise step has the same value in every chunk along a row. `lanes_along` is true for
// Lanes::along.
inline bool is_same_along_row(const Binding& binding, bool lanes_along) {
  const bool of_a_row = binding.reach == Reach::slotted || binding.reach == Reach::local_row;
  return binding.use == Use::input && (binding.is_constant() || (lanes_along && of_a_row));
}

// A dense operand whose batch is transposed into the slab, or out of it, so that short rows lie across the lanes.
struct Turned {
  Binding outside;
  View local;
};

struct RowwiseStep {
  bool over_rows;  // The step has one element for each row, such as the reciprocal of its sum.
  Arithmetic arithmetic;
  int accumulators = 0;  // For each total of a row.
  // Step::needed, on the stack. The step is skipped if it is 0 for the whole batch.
  std::optional<View> needed = std::nullopt;
  std::vector<Binding> prefetched{};  // Dense operands to prefetch: an input's next batch, or a result's current one.
};

// A routine that runs all the steps of a computation on one batch of rows, and then on the next. A stretch is a batch;
// `a` is the offset of its first element, and `b` the number of its first row.
struct Rowwise {
  enum class Lanes : std::uint8_t {
    along,   // A vector holds consecutive elements of one row.
    across,  // Each lane of a vector is in a different row.
  };

  Lanes lanes;
  RowGeometry geometry;
  std::vector<RowwiseStep> steps{};
  std::vector<Turned> turned{};
  int stack_bytes = 0;
  // If not 0, the terms of each column's total go to the table of recent totals, which is added to the main table after
  // this many batches.
  std::int64_t batches_per_pour = 0;
};

// A result too large to stay in the caches bypasses them, unless a call has it in place or misaligned.
struct Streaming {
  View result;
  std::vector<View> inputs;
  // The result's alignments for which a streaming variant is emitted, the best first. It is empty if the result never
  // streams.
  std::vector<int> alignments;
};

struct Routine {
  Walk walk;
  std::variant<Rows, Pattern, LookUp, Straight, Gathering, Tiles, Fill, Rowwise> work;
  std::shared_ptr<const Arithmetic> arithmetic = nullptr;  // Null for a Fill and a Rowwise.
  int registers = 0;  // The vector registers that it takes. Constants get the rest.
  Streaming streaming{};
  // It is a plain copy, done by `rep movsb` if both addresses have the same offset in a cache line.
  bool moves_string = false;
};

// Each thread's own part of scratch.
struct Slabs {
  std::int64_t byte_offset = 0;
  std::int64_t bytes = 0;
};

// Routines that are shared among threads. The shares run at the same time, and the next stage starts when all have
// ended.
struct Stage {
  std::vector<Routine> routines;
  // Each thread's calls. Until the code is generated, Call::routine is an index into `routines`.
  std::vector<std::vector<Call>> shares{};
  Slabs slabs{};
};

// Where in an argument that is walked element by element one thread's share ends, and the next begins.
struct ShareStart {
  Arg tensor;
  std::int64_t offset;

  bool operator==(const ShareStart&) const = default;
};

struct Plan {
  std::string name;
  std::vector<Arg> arguments;  // One for each buffer from first_argument_buffer on.
  std::vector<Stage> stages;
  std::int64_t scratch_bytes = 0;
  std::vector<ShareStart> share_starts{};
};

Plan make_plan(const Computation& computation, const Machine& machine);

}  // namespace benchjit::engine
