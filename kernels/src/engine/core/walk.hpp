// A loop nest over two tensors, and how it is cut into calls for threads.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "rounding.hpp"

namespace benchjit::engine {

// Element offsets in two tensors: `a` is walked element by element, and `b` follows it.
struct Position {
  std::int64_t a = 0;
  std::int64_t b = 0;

  bool operator==(const Position&) const = default;
  Position operator+(Position other) const { return {a + other.a, b + other.b}; }
  Position operator*(std::int64_t times) const { return {a * times, b * times}; }
};

struct Loop {
  std::int64_t count = 1;
  Position stride;

  bool operator==(const Loop&) const = default;
};

// Inside the loops lies a run of consecutive elements of `a`, taken in stretches. The last stretch may be partial.
struct Walk {
  Position origin{};
  std::vector<Loop> loops{};  // Innermost first, each of two turns or more.
  std::int64_t length = 1;
  std::int64_t stretch = 1;
  std::int64_t b_per_stretch = 0;

  std::int64_t tail() const { return length % stretch; }
  std::int64_t runs() const;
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
