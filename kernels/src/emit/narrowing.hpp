// The steps that `narrow` is made of.
#pragma once

#include <cstdint>
#include <vector>

#include "benchjit/emit/conditions.hpp"
#include "benchjit/emit/convert.hpp"
#include "emit/instruction.hpp"

namespace benchjit::emit {

using Parts = std::vector<Vec>;

// A NaN whose low 16 bits are zero, so that rounding to bf16 leaves it alone.
inline constexpr std::uint64_t plain_nan = 0x7fc00000;

inline Condition is_number(const Vec& value) { return compare(Comparison::equal, value, value); }
// Replaces each NaN with `bits`. A part that isn't a temporary is copied first, so its own register is unchanged.
void replace_nans(Parts& parts, std::uint64_t bits);
// min(value, limit), in which NaN stays NaN.
Vec at_most(double limit, Vec value);

// Packs each two neighbouring parts into one. An odd part at the end is packed with itself.
Parts packed_pairs(const Instruction& pack, Parts parts);
// Packing instructions work within 16-byte units, which leaves `factor` parts interleaved. This puts them in order.
Vec in_part_order(Vec packed, int factor);
// Joins the first `live_bytes` of each two neighbouring parts into one register. A single part is left as it is.
Parts joined_pairs(Parts halves, int live_bytes);
// Splits each part into 16-byte halves on AVX, which has no wider integer instructions.
Parts in_integer_registers(Parts parts);
// Packs lanes of s32 to s8 or u8, with saturation.
Vec packed_bytes(Parts parts, DataType stored);

// These three take lanes of f32.
Vec to_bf16(Parts parts, Values values);
Vec to_f16(Parts parts);
Vec to_f8(Parts parts, DataType stored);

}  // namespace benchjit::emit
