// The names that operations are written in, and the formulas that serve both as an operation and as a post-op.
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

// For a formula whose instructions wait for one another, or that accumulates.
inline constexpr int four_at_once = 4;

// The ISA that a kernel with these options is for.
Isa isa_of(const Options& options);

// f32, or f64 where that can't hold a source.
DataType computing_type(std::initializer_list<DataType> sources);

// Any algorithm but `select`.
Group combine(BinaryAlgorithm algorithm, Group a, Group b);
Group choose(const Group& condition, Group a, Group b);

// Only from this size on can a term make a finite f32 sum overflow.
inline constexpr float least_overflowing_term = 0x1p103F;

// x > 0 ? passed : slope * passed
Group sloped(const GroupCondition& x_is_not_positive, Group passed, const Group& slope);

// Whether it takes many instructions, and has a bound on its error in place of one right result.
bool is_transcendental(EltwiseAlgorithm algorithm);

}  // namespace benchjit::ops
