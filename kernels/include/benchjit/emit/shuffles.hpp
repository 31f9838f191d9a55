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

// Whether a loop applies the same permutation on every turn, so that its indices are worth keeping in a register.
enum class Reuse : std::uint8_t { rare, frequent };

// Lane i of the result is lane `from[i]` of `value`. There is an entry for each lane.
Vec permute(Vec value, std::span<const int> from, Reuse reuse = Reuse::rare);
// The same from two registers, with the lanes of `second` numbered after those of `first`. Here `zero_lane` acts as
// `any_lane`.
Vec permute(Vec first, Vec second, std::span<const int> from);

// Piece number `index` of `value`, for pieces of 16 or 32 bytes.
Vec extract(const Vec& value, int piece_bytes, int index);
void extract(const Vec& piece, const Vec& value, int index);

// The first `half_bytes` (8, 16 or 32) of `low`, then those of `high`.
Vec concatenate(Vec low, const Vec& high, int half_bytes);

enum class Half : std::uint8_t { low, high };

// Interleaves one half of `a` with the same half of `b`, `bytes` at a time: 1, 2, 4 or 8. Like `punpck`, it works
// within each 16 bytes.
Vec interleave(Vec a, const Vec& b, int bytes, Half half);

// Lane i of the result combines all the lanes of `vector(i)`. There are `count` vectors, at most one for each lane.
Vec reduce_each(Binary operation, VecShape shape, int count, const std::function<Vec(int)>& vector);

// Combines all the lanes of `value` into the first lane of `dst`, by repeatedly combining two halves.
void reduce_lanes(Binary operation, const Vec& dst, const Vec& value);

// Returns the first `columns` columns of the matrix with these rows. Neither count may exceed a vector's lanes. Lanes
// beyond the last row hold anything.
std::vector<Vec> transpose(std::vector<Vec> rows, int columns);

}  // namespace benchjit::emit
