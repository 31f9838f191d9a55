// What each uniform operation makes of the lanes of one logical vector.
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
  min,
  max,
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
  select,  // The bits of a where c has ones, and of b elsewhere.
  broadcast,
  reduce_add,
  simd_size,
  lane_id,
};

struct LaneProblem {
  LaneOperation operation;
  Type type;  // Of 4 or 8 bytes.
  std::size_t width;
  int shift = 0;
  bool fused = false;  // Whether `fma` rounds once.
};

// Each points to `width` elements, or is null if the operation doesn't read it.
struct LaneInputs {
  const void* a = nullptr;
  const void* b = nullptr;
  const void* c = nullptr;
};

// Throws std::invalid_argument where the operation means nothing for the type.
void compute_lanes(const LaneProblem& problem, const LaneInputs& inputs, void* results);

// Whether a result that is NaN may be any NaN. The other operations only move bits.
constexpr bool is_arithmetic(LaneOperation operation) {
  return operation <= LaneOperation::fma || operation == LaneOperation::reduce_add;
}

}  // namespace benchjit::reference
