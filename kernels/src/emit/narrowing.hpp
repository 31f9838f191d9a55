// The steps that `narrow` is made of.
#pragma once

#include <cstdint>
#include <vector>

#include "benchjit/emit/conditions.hpp"
#include "benchjit/emit/convert.hpp"
#include "emit/instruction.hpp"

namespace benchjit::emit {

using Parts = std::vector<Vec>;

// A NaN with an empty low half, which rounding to bf16 leaves alone.
inline constexpr std::uint64_t plain_nan = 0x7fc00000;

inline Condition is_number(const Vec& value) { return compare(Comparison::equal, value, value); }
// Makes the parts temporaries, with `bits` in the place of each NaN.
void replace_nans(Parts& parts, std::uint64_t bits);
// NaN stays NaN.
Vec at_most(double limit, Vec value);

// Packs neighbours; an odd one out stands in for its missing partner.
Parts packed_pairs(const Instruction& pack, Parts parts);
// Packing instructions work within 16-byte units, which leaves `factor` parts interleaved.
Vec in_part_order(Vec packed, int factor);
// Joins neighbours whose first `live_bytes` count, into whole registers if there are several.
Parts joined_pairs(Parts halves, int live_bytes);
// AVX packs with its 16-byte integer instructions.
Parts in_integer_registers(Parts parts);
// From s32 lanes, with saturation.
Vec packed_bytes(Parts parts, DataType stored);

// From lanes of f32.
Vec to_bf16(Parts parts, Values values);
Vec to_f16(Parts parts);
Vec to_f8(Parts parts, DataType stored);

}  // namespace benchjit::emit
