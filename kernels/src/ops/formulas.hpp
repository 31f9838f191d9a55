// What the operations' formulas share, including the arithmetic that serves both as an operation and as a post-op.
#pragma once

#include <initializer_list>

#include "benchjit/algorithms.hpp"
#include "benchjit/emit/group.hpp"
#include "benchjit/operation.hpp"
#include "engine/core/chunk.hpp"

namespace benchjit::ops {

using namespace emit;
using engine::Chunk;
using engine::Computation;
using engine::OperandId;

// The Step::interleave for a formula with long chains of dependent instructions, or one that accumulates.
inline constexpr int four_at_once = 4;

// The ISA that a kernel with these options is for.
Isa isa_of(const Options& options);

// f32, or f64 if a source is s32, which f32 can't hold exactly.
DataType computing_type(std::initializer_list<DataType> sources);

// Applies any algorithm but `select`, which is `choose`.
Group combine(BinaryAlgorithm algorithm, Group a, Group b);
Group choose(const Group& condition, Group a, Group b);

// Clamps b so that a + b, or a - b, stays within s32. That makes the result saturate.
Group within_room(BinaryAlgorithm algorithm, const Group& a, Group b);

// Only from this size on can a term make a finite f32 sum overflow.
inline constexpr float least_overflowing_term = 0x1p103F;

// x > 0 ? passed : slope * passed
Group sloped(const GroupCondition& x_is_not_positive, Group passed, const Group& slope);

// Whether the function takes many instructions, and has an error bound in place of one right result.
bool is_transcendental(EltwiseAlgorithm algorithm);

}  // namespace benchjit::ops
