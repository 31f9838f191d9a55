// The expected results of the toolkit's operations on one vector, lane by lane, for `--simd`.
#pragma once

#include <cstddef>
#include <cstdint>

#include "reference/core/numbers.hpp"

namespace benchjit::reference {

enum class LaneOperation : std::uint8_t {
  add,
  sub,
  mul,
  div,
  fma,
  fms,   // a * b - c
  fnma,  // c - a * b
  fnms,  // -(a * b) - c
  scale,
  sqrt,
  round,
  floor,
  ceil,
  trunc,
  reciprocal,
  min,
  max,
  min_or_nan,
  max_or_nan,
  to_integer,
  to_float,
  look_up,
  abs,
  neg,
  bit_and,
  bit_or,
  bit_xor,
  bit_andn,
  shl,
  shr,
  cmp_eq,
  cmp_lt,
  cmp_le,
  cmp_ne,
  cmp_gt,
  cmp_ge,
  select,  // The bits of a where c has ones, and of b elsewhere.
  broadcast,
  reduce_add,
  simd_size,
  lane_id,
};

// What `look_up` finds for the low five bits of a lane.
constexpr float table_entry(std::size_t index) { return 0.25F + static_cast<float>(index * index); }

struct LaneProblem {
  LaneOperation operation;
  Type type;  // Of 4 or 8 bytes.
  std::size_t width;
  int shift = 0;
  bool fused = false;  // Whether `fma` and its kin round once.
};

// Each points to `width` elements, or is null if the operation doesn't read it.
struct LaneInputs {
  const void* a = nullptr;
  const void* b = nullptr;
  const void* c = nullptr;
};

// Throws std::invalid_argument where the operation means nothing for the type.
void compute_lanes(const LaneProblem& problem, const LaneInputs& inputs, void* results);

// Whether `got` is right too for a lane of `a`, though it isn't `expected`. An operation that only moves bits has one
// right result.
bool is_also_right(LaneOperation operation, const Number& a, const Number& expected, const Number& got);

}  // namespace benchjit::reference
