// The table of uniform operations: for each, its verb and its scalar model.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "benchjit/emit/group.hpp"
#include "reference/lanes.hpp"

namespace benchjit::driver {

// Those that an operation doesn't read are `dst`.
struct SimdOperands {
  emit::Group dst;
  emit::GroupSource a;
  emit::GroupSource b;
  emit::GroupSource c;
  int shift;
};

enum class Domain : std::uint8_t { any, floats, integers, signed_numbers, f32, s32 };

// The inputs that an operation reads.
enum class Reads : std::uint8_t { nothing, a, a_in_registers, a_and_shift, a_b, a_b_c };

struct SimdOperation {
  std::string_view name;
  reference::LaneOperation model;
  Domain domain;
  Reads reads;
  void (*emit)(const SimdOperands&);

  bool applies_to(DataType type) const;
  std::size_t inputs() const;
};

std::span<const SimdOperation> simd_operations();

}  // namespace benchjit::driver
