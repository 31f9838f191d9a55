// A Walk is a nest of loops over a step's operands. It is cut into Calls, which threads share.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "benchjit/data_type.hpp"
#include "rounding.hpp"

namespace benchjit::engine {

// A place in a walk, or a stride between places. `a` and `b` are the two indices that operands share, in elements: see
// plan/plan.hpp. An operand whose strides match neither index is given a track, which is an entry in `drift`. That
// entry is the bytes to add to the address that its index gives.
struct Position {
  std::int64_t a = 0;
  std::int64_t b = 0;
  std::vector<std::int64_t> drift{};  // By track. Missing entries are 0.

  bool drifts() const;
  bool operator==(const Position& other) const;
  Position operator+(const Position& other) const;
  Position operator*(std::int64_t times) const;
};

// The numbers of a call's buffers: all of scratch, the thread's own part of it (its slab), and then the arguments.
inline constexpr std::size_t scratch_buffer = 0;
inline constexpr std::size_t slab_buffer = 1;
inline constexpr std::size_t first_argument_buffer = 2;

// Where an operand's elements start.
struct View {
  std::size_t buffer = scratch_buffer;
  std::int64_t byte_offset = 0;
  DataType type = DataType::f32;
  std::optional<std::size_t> track = std::nullopt;

  // This view's drift at a position, in elements.
  std::int64_t drift_at(const Position& position) const;
  bool operator==(const View&) const = default;
};

struct Loop {
  std::int64_t count = 1;
  Position stride;

  bool operator==(const Loop&) const = default;
};

// The product of the loops' counts.
std::int64_t turns_of(const std::vector<Loop>& loops);

// Inside the loops lies a run: `length` consecutive values of `a`. It is computed `stretch` elements at a time, and the
// last stretch may be partial.
struct Walk {
  Position origin{};          // Its `drift` has an entry for every track.
  std::vector<Loop> loops{};  // Innermost first, each of two turns or more.
  std::int64_t length = 1;
  std::int64_t stretch = 1;
  Position following{};  // How far `b` and the drifts advance with each stretch.

  Position advance() const { return following + Position{stretch}; }
  std::int64_t tail() const { return length % stretch; }
  std::int64_t runs() const { return turns_of(loops); }
};

// Each loop has two turns or more, so no tensor can need more loops.
inline constexpr std::size_t max_loops = 60;

// A rectangular part of a walk, as generated code reads it.
struct Call {
  std::int64_t routine = 0;  // The routine's offset in the code.
  Position origin;
  std::int64_t length = 0;
  std::int64_t skipped = 0;  // How far into its run the call starts.
  std::array<std::int64_t, max_loops> counts{};
};

// The calls that cover one of `shares` consecutive and equal parts of the walk.
std::vector<Call> share_of(const Walk& walk, int share, int shares);

}  // namespace benchjit::engine
