// Look-ups in small constant tables, with an index in each lane.
#pragma once

#include <cstdint>
#include <span>

#include "benchjit/emit/group.hpp"

namespace benchjit::emit {

// The largest table of f32 that one instruction can look up in, for indices in a register of this size. A larger table
// takes several instructions.
constexpr int native_table_entries(Isa isa, int register_bytes) {
  if (info(isa).encoding == Encoding::evex) return register_bytes / 2;
  return register_bytes <= info(isa).integer_bytes ? register_bytes / 4 : 4;
}

// `table` has 4, 8, 16 or 32 entries, and the low bits of each 4-byte lane pick one. The result is f32.
void look_up(const Vec& dst, const Vec& indices, std::span<const float> table);
Group look_up(Group indices, std::span<const float> table);

}  // namespace benchjit::emit
