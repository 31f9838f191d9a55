// Dot products within lanes of 4 bytes, for factors of which a lane holds several.
#pragma once

#include <cstdint>
#include <vector>

#include "benchjit/emit/operations.hpp"

namespace benchjit::emit {

enum class Dot : std::uint8_t {
  floats,  // One f32 of each, to an f32.
  bf16s,   // Two of each, to an f32. Where the ISA has an instruction for it, subnormals count as zero.
  words,   // Two signed 16-bit integers of each, to an s32.
  bytes,   // Four u8 of the first and four s8 of the second, to an s32. Nothing saturates.
  // The same for a first factor below 16. The lane holds two 16-bit sums, which have room for max_small_dots of these.
  small_bytes,
};

inline constexpr int max_small_dots = 8;

constexpr int factors_in_lane(Dot dot) { return dot == Dot::floats ? 1 : dot < Dot::bytes ? 2 : 4; }
constexpr DataType sum_type(Dot dot) { return dot <= Dot::bf16s ? DataType::f32 : DataType::s32; }

// sum += the products of the factors in each lane. Integers wrap round. `sum` is neither of the others, and is no
// wider than vector_bytes() for its type.
void add_dot(Dot dot, const Vec& sum, const Vec& a, const Vec& b);

// Makes an s32 of the two 16-bit sums in each lane.
void join_small_sums(const Vec& sum);

// Takes two rows of 16-bit factors, or four rows of bytes, and returns as many vectors. Each lane then holds one
// column, and the columns are in order. It needs one more register.
std::vector<Vec> interleave_factors(std::vector<Vec> rows);

// The first half of a register of s8 or u8, as a whole one of 16-bit integers. From memory, only that half is read.
Vec to_words(Generator& generator, VecShape bytes, const Source& from);

}  // namespace benchjit::emit
