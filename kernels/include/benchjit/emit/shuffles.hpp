// Verbs that move data between lanes of 4 or 8 bytes.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "benchjit/emit/operations.hpp"

namespace benchjit::emit {

// In a permutation: a lane that becomes zero, and one that may become anything.
inline constexpr int zero_lane = -1;
inline constexpr int any_lane = -2;

// Whether a loop applies the same permutation on every turn, so that it deserves a register.
enum class Reuse : std::uint8_t { rare, frequent };

// Lane i of the result is lane `from[i]` of `value`. There is an entry for each lane.
Vec permute(Vec value, std::span<const int> from, Reuse reuse = Reuse::rare);
// The same from two registers, with the lanes of `second` numbered after those of `first`. A `zero_lane` counts as any.
Vec permute(Vec first, Vec second, std::span<const int> from);

// Piece number `index` of `value`, for pieces of 16 or 32 bytes.
Vec extract(const Vec& value, int piece_bytes, int index);
void extract(const Vec& piece, const Vec& value, int index);

// The first `half_bytes` (8, 16 or 32) of `low`, then those of `high`.
Vec concatenate(Vec low, const Vec& high, int half_bytes);

enum class Half : std::uint8_t { low, high };

// In each 16 bytes, one half of `a` and of `b`, taken in turns `bytes` at a time: 1, 2, 4 or 8.
Vec interleave(Vec a, const Vec& b, int bytes, Half half);

// Lane i of the result combines all the lanes of `vector(i)`, for up to as many vectors as there are lanes.
Vec reduce_each(Binary operation, VecShape shape, int count, const std::function<Vec(int)>& vector);

// The lanes combined as a halving tree, in the first lane of `dst`.
void reduce_lanes(Binary operation, const Vec& dst, const Vec& value);

// The first `columns` columns of the matrix with these rows; there are at most as many of either as lanes.
// Lanes beyond the last row hold anything.
std::vector<Vec> transpose(std::vector<Vec> rows, int columns);

}  // namespace benchjit::emit
