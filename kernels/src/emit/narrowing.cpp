#include "emit/narrowing.hpp"

#include <algorithm>
#include <array>

#include "benchjit/emit/shuffles.hpp"

namespace benchjit::emit {

// NaNs are rare, and testing for one is cheaper than replacing it: one comparison tests two parts. So the replacement
// is behind a jump.
void replace_nans(Parts& parts, std::uint64_t bits) {
  for (Vec& part : parts) {
    Vec own = result_for(part);
    copy(own, part);
    part = std::move(own);
  }
  std::vector<Condition> found;
  for (std::size_t index = 0; index < parts.size(); index += 2) {
    found.push_back(compare(Comparison::unordered, parts[index], parts[std::min(index + 1, parts.size() - 1)]));
  }
  if_any(parts[0].generator(), std::move(found), [&] {
    for (const Vec& part : parts) {
      select(part, compare(Comparison::unordered, part, part), splat_bits(part, bits), part);
    }
  });
}

// NOLINTNEXTLINE(performance-unnecessary-value-param): by value, so that a temporary's register can be reused
Vec at_most(double limit, Vec value) {
  const Vec first = in_register(value.generator(), value.shape(), splat(value, limit));
  Vec result = result_for(value);
  min(result, first, value);
  return result;
}

Vec in_part_order(Vec packed, int factor) {
  const int dwords = packed.bytes() / 4;
  const int per_part = dwords / factor;
  const int per_unit = 4 / factor;
  std::array<int, 16> from{};
  for (int dword = 0; dword < dwords; ++dword) {
    const int in_part = dword % per_part;
    from[static_cast<std::size_t>(dword)] = in_part / per_unit * 4 + dword / per_part * per_unit + in_part % per_unit;
  }
  return permute(std::move(packed).as(DataType::u32), std::span(from).first(static_cast<std::size_t>(dwords)),
                 Reuse::frequent);
}

Parts packed_pairs(const Instruction& pack, Parts parts) {
  Parts packed;
  for (std::size_t index = 0; index < parts.size(); index += 2) {
    const Vec partner = parts[std::min(index + 1, parts.size() - 1)];
    packed.push_back(applied(pack, std::move(parts[index]), partner));
  }
  return packed;
}

Parts joined_pairs(Parts halves, int live_bytes) {
  if (halves.size() == 1) return halves;
  Parts wholes;
  for (std::size_t index = 0; index < halves.size(); index += 2) {
    const Vec partner = halves[std::min(index + 1, halves.size() - 1)];
    wholes.push_back(concatenate(std::move(halves[index]), partner, live_bytes));
  }
  return wholes;
}

Parts in_integer_registers(Parts parts) {
  if (!is_too_wide_for_integers(parts[0])) return parts;
  Parts halves;
  for (Vec& part : parts) {
    Vec high = extract(part, 16, 1);
    halves.push_back(std::move(part).as({high.type(), 16}));
    halves.push_back(std::move(high));
  }
  return halves;
}

Vec packed_bytes(Parts parts, DataType stored) {
  Parts words = packed_pairs(BENCHJIT_INSTRUCTION(packssdw, matters), in_integer_registers(std::move(parts)));
  const Instruction pack =
      stored == DataType::s8 ? BENCHJIT_INSTRUCTION(packsswb, matters) : BENCHJIT_INSTRUCTION(packuswb, matters);
  return in_part_order(std::move(packed_pairs(pack, std::move(words))[0]), 4);
}

}  // namespace benchjit::emit
