// Conversions between the type that is stored and the type, f32 or f64, that is computed in. Lanes of s32 may also be
// widened from s8 and u8, and narrowed to them.
#pragma once

#include <cstdint>
#include <vector>

#include "benchjit/emit/generator.hpp"

namespace benchjit::emit {

// Loads `count` elements of type `stored`, and converts them to the lanes of `shape`. The other lanes are zero.
Vec load_as(Generator& generator, VecShape shape, DataType stored, const Xbyak::RegExp& from, int count);

// These convert f64 lanes to the first lanes of a register of f32, and back.
Vec to_f32(Vec doubles);
Vec to_f64(Vec singles, VecShape shape);

enum class Values : std::uint8_t {
  any,
  flushable,  // Any value, but a result below the smallest normal f32 may become zero.
  in_range,   // Never NaN, and for an integer type within the range of s32. A subnormal may be flushed.
  // Each is a value of the stored type times a factor that is an s8 or u8, or comes from bounded_factor(). A bf16
  // result below the smallest normal may become zero.
  bounded_products,
  exact,  // Values of the stored type, so that there is nothing to round.
};

// Converts the lanes of all `parts`, in order, to one register of type `stored`, which must be no wider than a part. It
// rounds to nearest even; integers saturate, and NaN becomes the integer 0. `values` is what the caller knows of the
// lanes, which can save instructions. It may change the CPU's flags.
Vec narrow(std::vector<Vec> parts, DataType stored, Values values);

// Narrows `count` lanes with Values::any, and stores them.
void store_as(DataType stored, const Xbyak::RegExp& to, Vec value, int count);

// Returns a factor that gives the same results as `factor`, once its products with values of type `stored` are
// narrowed. Those products stay within the conversion instructions' range, and are never a NaN that rounding could turn
// into a number.
Vec bounded_factor(Vec factor, DataType stored);
bool needs_bounded_factors(Isa isa, DataType stored);

}  // namespace benchjit::emit
