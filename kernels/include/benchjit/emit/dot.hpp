// Dot products within 4-byte lanes: each lane of two vectors holds one, two or four factors.
#pragma once

#include <cstdint>
#include <vector>

#include "benchjit/emit/operations.hpp"

namespace benchjit::emit {

enum class Dot : std::uint8_t {
  floats,  // One f32 from each vector, summed in f32.
  bf16s,   // Two bf16 from each, summed in f32. Where the ISA has an instruction for it, subnormals count as zero.
  words,   // Two signed 16-bit integers from each, summed in s32.
  bytes,   // Four u8 from the first vector and four s8 from the second, summed in s32. Nothing saturates.
  // Like `bytes`, where the u8 are below 16. A lane holds two 16-bit sums, so call join_small_sums() after at most
  // max_small_dots dots.
  small_bytes,
};

inline constexpr int max_small_dots = 8;

constexpr int factors_in_lane(Dot dot) { return dot == Dot::floats ? 1 : dot < Dot::bytes ? 2 : 4; }
constexpr DataType sum_type(Dot dot) { return dot <= Dot::bf16s ? DataType::f32 : DataType::s32; }

// sum += the products of the factors in each lane. Integers wrap around. `sum` must not be `a` or `b`, nor wider than
// vector_bytes() for its type.
void add_dot(Dot dot, const Vec& sum, const Vec& a, const Vec& b);

// Adds up the two 16-bit sums that Dot::small_bytes leaves in each lane, into one s32.
void join_small_sums(const Vec& sum);

// Arranges rows of a matrix for add_dot. It takes two rows of 16-bit factors, or four rows of bytes, and returns as
// many vectors. Each lane then holds one column, and the columns are in order. It needs one free register.
std::vector<Vec> interleave_factors(std::vector<Vec> rows);

// Rounds two rows of f32 to bf16, and arranges them for add_dot. Only an ISA with bf16 instructions has it, and
// subnormals become zero.
Vec round_to_factors(Vec first, const Vec& second);

// Widens the first half of a vector of s8 or u8 to a whole vector of 16-bit integers. From memory, only that half is
// read.
Vec to_words(Generator& generator, VecShape bytes, const Source& from);

}  // namespace benchjit::emit
