// A computation as a few loop nests with strides: a plain value, which the generator turns into code.
//
// Generated code keeps two indices. `a` is an element's offset in the walked tensor. `b` is usually its slot: its
// offset in the same layout with the broadcast dimensions taken out. Within a run, each operand keeps step with one of
// the two, or stands still. In the loops around the run it has strides of its own: see Position.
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
  int withheld_registers = 0;  // Vector registers that the planner must not count on.

  int registers() const { return info(isa).vector_registers - withheld_registers; }
};

// How an operand's element is found, its drift aside.
enum class Reach : std::uint8_t {
  dense,     // At `a`.
  slotted,   // At its slot. In a Rowwise routine, that is the number of its row.
  scalar,    // There is only one.
  gathered,  // A broadcast input, which is found by its drift alone.
  followed,  // In a transfer, the input in another layout, which `b` follows.
  // In Rowwise routines alone:
  column,       // At its place along the row.
  local_dense,  // Temporaries that last only while their rows are worked on: one in the slab, one on the stack.
  local_row,
};

// How terms enter a table of totals.
enum class Tally : std::uint8_t {
  assign,      // Each slot is reached once.
  combine,     // With what the table holds, which starts neutral.
  compensated  // The same for a sum of more than max_table_additions, by Kahan's method.
};

struct Totalling {
  emit::Binary combine = emit::Binary::add;
  Tally tally = Tally::assign;
  View carries{};  // These two tables are in the slab too, where they are needed.
  std::optional<View> recent = std::nullopt;
};

struct Binding {
  OperandId operand;
  Use use;
  Reach reach;
  View view;
  Preparation prepare{};                             // Unless the view holds prepared values.
  Totalling totalling{};                             // For a total.
  std::optional<OperandId> stand_in = std::nullopt;  // The temporary that the view is of, if not of the operand.

  bool is_constant() const { return reach == Reach::scalar && !view.track; }
};

// A formula's place in the registers, as its dry runs found it.
struct Fit {
  emit::VecShape shape;
  int parts = 1;       // The most vectors in a chunk.
  bool holds = false;  // Broadcast inputs stay in registers. Otherwise the formula reads each when it asks for it.
  int vectors = 0;     // What the formula itself takes, with one for each input that is held.
  int generals = 0;
  int code_bytes = 0;  // For each part.
  int slotted_inputs = 0;
  bool loads_bits = false;  // It reads an input unconverted, so that input must be consecutive in memory.
  bool gathers = false;
  bool has_total = false;
  int accumulators = 2;  // For a long run of one total, so that one addition needn't wait for the last.
  std::optional<emit::ByteDomain> tabulates = std::nullopt;  // Set if looking up is cheaper than the formula.
  int narrowest_bytes = 4;                                   // Of the elements that are loaded or stored in order.

  int lanes() const { return shape.lanes(); }
  // Roughly, for each part.
  int instructions() const { return code_bytes / usual_instruction_bytes; }
  // Elements after which this many accumulators must be added to the table and started afresh.
  std::int64_t span(int registers) const { return std::int64_t{max_register_additions} * registers * lanes(); }
};

// A step with its operands found.
struct Arithmetic {
  Formula formula{};
  Fit fit{};
  std::vector<Binding> bindings;

  const Binding* find(OperandId operand) const;
  const Binding* first(Use use) const;
};

// Rows of a chunk or more, each with one slot. The run is walked in whole chunks whatever the row length, so a chunk
// may hold the end of one row and the start of the next. Where nothing is slotted, the run is one row.
struct Rows {
  int parts;
  std::int64_t row_length;
  int accumulators;
  int unrolled;  // Chunks in a turn of the main loop.
};

// Any arrangement of slots that repeats with each stretch.
struct Pattern {
  int parts;
  std::vector<int> slots;     // For each element of a stretch, counted from `b`.
  std::vector<Loop> loops{};  // The nest's, by which gathered inputs are found.
  int resident_vectors = 0;   // If slotted inputs and totals stay in registers for a whole run, how many of each.
  int accumulators = 0;       // In that case.
  // Runs with the same slots are taken together, so that slotted inputs are read once for them all, and their
  // terms reach the table of totals as one.
  Loop abreast{};  // Side by side, combining in registers.
  Loop chained{};  // One after another, combining in a table of recent totals.
};

// Runs that each have one slot, from bytes to bytes. The formula fills a table for each, in which the run is looked up.
struct LookUp {
  emit::ByteDomain domain;
};

// A transfer whose runs are consecutive on both sides.
struct Straight {
  std::vector<Loop> folds{};  // The followed input is combined over these loops of `b`, innermost first.
  emit::Binary combine = emit::Binary::add;
  std::int64_t padding = 0;                // Zeros to write after each run.
  std::vector<Position> runs{Position{}};  // Short runs are unrolled, so that each point of the walk takes all these.
};

// A transfer that writes a few whole vectors at each point of its walk. It loads windows on the followed input, and
// permutes their lanes into place.
struct Gathering {
  std::vector<std::optional<Position>> elements;  // In the result's order. Padding has no position.
  std::int64_t spacing = 1;                       // From one element of the result to the next: more than 1 in a view.
};

// A transfer that transposes a tile at each point of its walk.
struct Tiles {
  emit::Tile tile;               // Counted in the followed input's elements.
  bool copies;                   // If not, the tile goes to the stack, and the formula takes it from there.
  std::vector<Position> down;    // Each element of a column.
  std::vector<Position> across;  // Each column.
  Loop turns{};  // A long formula takes the columns in this loop, and is unrolled only for those of one turn.
  std::vector<std::int64_t> prefetched{};  // Lines of the followed input to ask for, counted from `b`.
  std::int64_t padding = 0;                // Zeros to write after each column.
};

struct Fill {
  View target;
  std::uint64_t bits = 0;
};

// A row is `length` elements in pieces of `piece`. Its `neighbours` start a pitch apart, and `groups` repeat those.
// `b` counts rows.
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

// Whether an input of a Rowwise step has one value for all the chunks of a pass, given how the lanes run.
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
  bool over_rows;  // It walks the rows themselves, not their elements.
  Arithmetic arithmetic;
  int accumulators = 0;                       // For each total of a row.
  std::optional<View> needed = std::nullopt;  // On the stack. The step is skipped if it is 0 for the whole batch.
  std::vector<Binding> prefetched{};          // Dense operands to ask for: an input's next batch, or a result's own.
};

// All the steps of a computation on one batch of rows, and then on the next. A stretch is a batch; `a` is the offset
// of its first element, and `b` the number of its first row.
struct Rowwise {
  enum class Lanes : std::uint8_t {
    along,   // A vector holds neighbours in a row.
    across,  // It holds one element from each of as many rows.
  };

  Lanes lanes;
  RowGeometry geometry;
  std::vector<RowwiseStep> steps{};
  std::vector<Turned> turned{};
  int stack_bytes = 0;
  std::int64_t batches_per_pour = 0;  // If not 0, totals of columns gather in recent tables for this long.
};

// A result too large to stay in the caches bypasses them, unless a call has it in place or misaligned.
struct Streaming {
  View result;
  std::vector<View> inputs;
  std::vector<int> alignments;  // Those that all stores share if the first has them, the best first.
};

struct Routine {
  Walk walk;
  std::variant<Rows, Pattern, LookUp, Straight, Gathering, Tiles, Fill, Rowwise> work;
  std::shared_ptr<const Arithmetic> arithmetic = nullptr;  // For all but the last two kinds.
  int registers = 0;  // The vector registers that it takes. Constants get the rest.
  Streaming streaming{};
  bool moves_string = false;  // It is a plain copy, which the CPU's string instruction does if the call is aligned.
};

// Each thread's own part of scratch.
struct Slabs {
  std::int64_t byte_offset = 0;
  std::int64_t bytes = 0;
};

// Its shares run at the same time, and the next stage starts when all have ended.
struct Stage {
  std::vector<Routine> routines;
  std::vector<std::vector<Call>> shares{};  // Call::routine is an index here.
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
