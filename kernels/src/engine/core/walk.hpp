// A loop nest over a step's operands, and how it is cut into calls for threads.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "benchjit/data_type.hpp"
#include "rounding.hpp"

namespace benchjit::engine {

// A place in a walk, or a stride. `a` and `b` are the two indices that operands share, in elements. An operand with
// strides of its own has a track, and is that track's drift away from where its index points, in bytes.
struct Position {
  std::int64_t a = 0;
  std::int64_t b = 0;
  std::vector<std::int64_t> drift{};  // Tracks beyond its end have none.

  bool drifts() const;
  bool operator==(const Position& other) const;
  Position operator+(const Position& other) const;
  Position operator*(std::int64_t times) const;
};

// The buffers of a call: all of scratch, the thread's own part of it, and then the arguments.
inline constexpr std::size_t scratch_buffer = 0;
inline constexpr std::size_t slab_buffer = 1;
inline constexpr std::size_t first_argument_buffer = 2;

// Where an operand's elements start.
struct View {
  std::size_t buffer = scratch_buffer;
  std::int64_t byte_offset = 0;
  DataType type = DataType::f32;
  std::optional<std::size_t> track = std::nullopt;

  // In elements.
  std::int64_t drift_at(const Position& position) const;
  bool operator==(const View&) const = default;
};

struct Loop {
  std::int64_t count = 1;
  Position stride;

  bool operator==(const Loop&) const = default;
};

// Of the whole nest.
std::int64_t turns_of(const std::vector<Loop>& loops);

// Inside the loops lies a run of consecutive elements of `a`, taken in stretches. The last stretch may be partial.
struct Walk {
  Position origin{};          // With a drift for every track.
  std::vector<Loop> loops{};  // Innermost first, each of two turns or more.
  std::int64_t length = 1;
  std::int64_t stretch = 1;
  Position following{};  // How far `b` and the tracks go with each stretch.

  Position advance() const { return following + Position{stretch}; }
  std::int64_t tail() const { return length % stretch; }
  std::int64_t runs() const { return turns_of(loops); }
};

// No tensor has more dimensions of two elements or more.
inline constexpr std::size_t max_loops = 60;

// A rectangular part of a walk, as generated code reads it.
struct Call {
  std::int64_t routine = 0;  // Its offset in the code.
  Position origin;
  std::int64_t length = 0;
  std::int64_t skipped = 0;  // How far into its run the call starts.
  std::array<std::int64_t, max_loops> counts{};
};

// The calls that cover one of `shares` consecutive and equal parts of the walk.
std::vector<Call> share_of(const Walk& walk, int share, int shares);

}  // namespace benchjit::engine
