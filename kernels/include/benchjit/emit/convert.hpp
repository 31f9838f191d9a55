// Conversions between the type that is stored and the type, f32 or f64, that is computed in. Lanes of s32 may also be
// widened from s8 and u8, and narrowed to them.
#pragma once

#include <cstdint>
#include <vector>

#include "benchjit/emit/generator.hpp"

namespace benchjit::emit {

// `count` elements of type `stored`, converted to the lanes of `shape`. The dead lanes are zero.
Vec load_as(Generator& generator, VecShape shape, DataType stored, const Xbyak::RegExp& from, int count);

// f64 lanes as the first lanes of a register of f32, and back.
Vec to_f32(Vec doubles);
Vec to_f64(Vec singles, VecShape shape);

enum class Values : std::uint8_t {
  any,
  flushable,  // Any value, but a result below the smallest normal f32 may become zero.
  in_range,   // Never NaN, and for an integer type within the range of s32. A subnormal may be flushed.
  // Products of a value of the stored type and a factor from bounded_factor(). They need fewer instructions, and a bf16
  // result below the smallest normal may become zero.
  bounded_products,
  exact,  // Values of the stored type, so that there is nothing to round.
};

// Rounds to nearest even; integers saturate, and NaN becomes 0. The lanes of all `parts`, in order, must fit one
// of their registers. Rare values are behind a jump, so the flags are lost.
Vec narrow(std::vector<Vec> parts, DataType stored, Values values);

// `count` lanes, narrowed as any values.
void store_as(DataType stored, const Xbyak::RegExp& to, Vec value, int count);

// Returns a factor that gives the same results as `factor`, once its products with values of type `stored` are
// narrowed. Those products stay within the conversion instructions' range, and are never a NaN that rounding could turn
// into a number.
Vec bounded_factor(Vec factor, DataType stored);
bool needs_bounded_factors(Isa isa, DataType stored);

}  // namespace benchjit::emit
