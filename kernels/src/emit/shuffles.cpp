#include "benchjit/emit/shuffles.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include "benchjit/emit/scratch.hpp"
#include "emit/instruction.hpp"

namespace benchjit::emit {
namespace {

using Dwords = std::array<std::int32_t, 16>;

// A permutation of 4-byte lanes, which every ISA has an instruction for.
struct DwordPermutation {
  Dwords from{};
  Dwords kept{};  // All ones, but for lanes that become zero.
  bool moves = false;
  bool zeroes = false;
};

DwordPermutation in_dwords(std::span<const int> from, int dwords_per_lane) {
  DwordPermutation result;
  for (int dword = 0; dword < static_cast<int>(from.size()) * dwords_per_lane; ++dword) {
    const int lane = from[static_cast<std::size_t>(dword / dwords_per_lane)];
    const int source = lane < 0 ? dword : lane * dwords_per_lane + dword % dwords_per_lane;
    result.from[static_cast<std::size_t>(dword)] = source;
    result.kept[static_cast<std::size_t>(dword)] = lane == zero_lane ? 0 : -1;
    result.moves |= source != dword;
    result.zeroes |= lane == zero_lane;
  }
  return result;
}

Source pattern(const Vec& like, const Dwords& dwords, Reuse reuse) {
  const auto image = std::bit_cast<VecImage>(dwords);
  return reuse == Reuse::frequent ? like.generator().constants().frequent(like.shape(), image) : in_memory(like, image);
}

Vec permute_bytes(Vec value, const DwordPermutation& permutation, Reuse reuse) {
  Dwords bytes{};
  for (std::size_t dword = 0; dword < 4; ++dword) {
    bytes[dword] = permutation.kept[dword] == 0 ? -1 : 0x03020100 + 0x04040404 * permutation.from[dword];
  }
  const Source control = pattern(value, bytes, reuse);
  return applied(BENCHJIT_INSTRUCTION(pshufb, matters), std::move(value), control);
}

// An index past the first table picks from the second, which is zero.
Vec permute_with_zero_table(const Vec& value, const DwordPermutation& permutation) {
  Generator& g = value.generator();
  Dwords indices = permutation.from;
  for (std::size_t dword = 0; dword < indices.size(); ++dword) {
    if (permutation.kept[dword] == 0) indices[dword] = value.bytes() / 4;
  }
  Vec result = in_register(g, value.shape(), pattern(value, indices, Reuse::rare));
  g.vpermi2ps(result, value, splat_bits(value, 0).operand());
  return result;
}

// AVX permutes only within 16-byte halves: do so for the halves as they are and swapped, then blend.
Vec permute_by_halves(const Vec& value, const DwordPermutation& permutation) {
  Generator& g = value.generator();
  const Source indices = pattern(value, permutation.from, Reuse::rare);
  unsigned crossing = 0;
  for (unsigned dword = 0; dword < 8; ++dword) {
    if (static_cast<unsigned>(permutation.from[dword]) / 4 != dword / 4) crossing |= 1U << dword;
  }
  Vec result = g.vec(value.shape());
  const Vec swapped = g.vec(value.shape());
  g.vperm2f128(as_wide(swapped), as_wide(value), value, 1);
  g.vpermilps(swapped, swapped, indices.operand());
  g.vpermilps(result, value, indices.operand());
  g.vblendps(result, result, swapped, static_cast<std::uint8_t>(crossing));
  return result;
}

// NOLINTNEXTLINE(performance-unnecessary-value-param): by value, so that a temporary's register can be reused
Vec permute_across(Vec value, const DwordPermutation& permutation, Reuse reuse) {
  Generator& g = value.generator();
  if (g.isa().integer_bytes < value.bytes()) return permute_by_halves(value, permutation);
  const Vec indices = in_register(g, value.shape(), pattern(value, permutation.from, reuse));
  Vec result = result_for(value);
  g.vpermps(as_wide(result), as_wide(indices), value);
  return result;
}

// One step of a transposition. Pieces of 4 or 8 bytes are interleaved. With pieces of 16, it takes the even ones
// (`low`) or the odd ones of `a`, and then of `b`.
Vec exchange(Vec a, const Vec& b, int unit_bytes, Half half) {
  if (unit_bytes < 16) return interleave(std::move(a), b, unit_bytes, half);
  const bool low = half == Half::low;
  Generator& g = a.generator();
  Vec result = result_for(a);
  if (!g.encodes(Encoding::evex)) {
    g.vperm2f128(as_wide(result), as_wide(a), b, low ? 0x20 : 0x31);
  } else {
    g.vshuff32x4(as_wide(result), as_wide(a), b, a.bytes() == 32 ? (low ? 0 : 3) : (low ? 0x88 : 0xdd));
  }
  return result;
}

// Reduces up to `span` vectors, from number `first`, into one vector in which each has 1/`span` of the lanes.
Vec reduce_span(Binary operation, int first, int span, int count, const std::function<Vec(int)>& vector) {
  if (span == 1) return vector(first);
  Vec a = reduce_span(operation, first, span / 2, count, vector);
  const Vec b = first + span / 2 < count ? reduce_span(operation, first + span / 2, span / 2, count, vector) : a;
  const int unit_bytes = std::min(16, span / 2 * bytes_of(a.type()));
  const Vec high = exchange(a, b, unit_bytes, Half::high);
  return result_of(operation, exchange(std::move(a), b, unit_bytes, Half::low), high);
}

}  // namespace

Vec interleave(Vec a, const Vec& b, int bytes, Half half) {
  // Indexed by log2 of `bytes`, and then by the half.
  static constexpr Instruction unpacks[][2] = {
      {BENCHJIT_INSTRUCTION(punpcklbw, matters), BENCHJIT_INSTRUCTION(punpckhbw, matters)},
      {BENCHJIT_INSTRUCTION(punpcklwd, matters), BENCHJIT_INSTRUCTION(punpckhwd, matters)},
      {BENCHJIT_INSTRUCTION(unpcklps, matters), BENCHJIT_INSTRUCTION(unpckhps, matters)},
      {BENCHJIT_INSTRUCTION(unpcklpd, matters), BENCHJIT_INSTRUCTION(unpckhpd, matters)},
  };
  return applied(unpacks[std::countr_zero(static_cast<unsigned>(bytes))][static_cast<int>(half)], std::move(a), b);
}

Vec reduce_each(Binary operation, VecShape shape, int count, const std::function<Vec(int)>& vector) {
  return reduce_span(operation, 0, shape.lanes(), count, vector);
}

Vec permute(Vec value, std::span<const int> from, Reuse reuse) {
  const DwordPermutation permutation = in_dwords(from, bytes_of(value.type()) / 4);
  if (permutation.moves) {
    if (value.bytes() == 16) return permute_bytes(std::move(value), permutation, reuse);
    if (permutation.zeroes && value.generator().encodes(Encoding::evex)) {
      return permute_with_zero_table(value, permutation);
    }
    value = permute_across(std::move(value), permutation, reuse);
  }
  if (!permutation.zeroes) return value;
  const Source kept = pattern(value, permutation.kept, reuse);
  return bit_and(std::move(value), kept);
}

Vec permute(Vec first, Vec second, std::span<const int> from) {
  Generator& g = first.generator();
  const int lanes = first.lanes();
  const DwordPermutation permutation = in_dwords(from, bytes_of(first.type()) / 4);
  if (g.encodes(Encoding::evex)) {
    Vec result = g.vec(first.shape());
    copy(result, pattern(first, permutation.from, Reuse::rare));
    g.vpermi2ps(result, first, second);
    return result;
  }
  std::vector<int> of_first(from.begin(), from.end());
  std::vector<int> of_second = of_first;
  for (int& lane : of_first) lane = lane >= 0 && lane < lanes ? lane : any_lane;
  for (int& lane : of_second) lane = lane >= lanes ? lane - lanes : any_lane;
  unsigned from_second = 0;
  for (std::size_t dword = 0; const int source : permutation.from)
    from_second |= (source >= first.bytes() / 4 ? 1U : 0U) << dword++;
  first = permute(std::move(first), of_first);
  return applied(BENCHJIT_INSTRUCTION_WITH_IMMEDIATE(blendps), std::move(first), permute(std::move(second), of_second),
                 static_cast<std::uint8_t>(from_second));
}

Vec extract(const Vec& value, int piece_bytes, int index) {
  if (index == 0) return value.resized(piece_bytes);
  Vec piece = value.generator().vec({value.type(), piece_bytes});
  extract(piece, value, index);
  return piece;
}

void extract(const Vec& piece, const Vec& value, int index) {
  if (index == 0) return copy(piece, value.resized(piece.bytes()));
  Generator& g = value.generator();
  const auto immediate = static_cast<std::uint8_t>(index);
  if (piece.bytes() == 32) {
    g.vextractf64x4(piece, Xbyak::Zmm(value.getIdx()), immediate);
  } else if (g.encodes(Encoding::evex)) {
    g.vextractf32x4(piece, as_wide(value), immediate);
  } else {
    g.vextractf128(piece, as_wide(value), immediate);
  }
}

Vec concatenate(Vec low, const Vec& high, int half_bytes) {
  Generator& g = low.generator();
  const VecShape shape{low.type(), 2 * half_bytes};
  low = std::move(low).as(shape);
  if (half_bytes == 8) return exchange(std::move(low), high.as(shape), 8, Half::low);
  Vec result = result_for(low);
  if (half_bytes == 32) {
    g.vinsertf64x4(Xbyak::Zmm(result.getIdx()), Xbyak::Zmm(low.getIdx()), high.resized(32), 1);
  } else if (g.encodes(Encoding::evex)) {
    g.vinsertf32x4(as_wide(result), as_wide(low), high.resized(16), 1);
  } else {
    g.vinsertf128(as_wide(result), as_wide(low), high.resized(16), 1);
  }
  return result;
}

void reduce_lanes(Binary operation, const Vec& dst, const Vec& value) {
  Scratch scratch(value, {dst});
  const Vec spare = scratch.vec();
  Vec partial = value;
  for (int half = value.bytes() / 2; half >= bytes_of(value.type()); half /= 2) {
    const Vec high = spare.resized(std::max(16, half));
    if (half >= 16) {
      extract(high, partial, 1);
    } else {
      BENCHJIT_EITHER_FORM(dst.generator(), pshufd, high, partial, half == 8 ? 0xee : 0x55);
    }
    compute(operation, dst.as(high.shape()), partial.as(high.shape()), high);
    partial = dst.as(high.shape());
  }
}

// Each step exchanges lanes between pairs of registers, twice as far apart as in the step before. That decides one bit
// of the number of the column that each will hold. Steps that lead only to unwanted columns are left out.
std::vector<Vec> transpose(std::vector<Vec> rows, int columns) {
  const int lanes = rows.front().lanes();
  const int lane_bytes = bytes_of(rows.front().type());
  // With 4-byte lanes the first step decides bit 1 and the second bit 0, so those two bits are swapped.
  const auto column_of = [&](int index) {
    return lane_bytes == 4 ? (index & ~3) | (index & 1) << 1 | (index & 2) >> 1 : index;
  };
  std::vector<std::optional<Vec>> registers(static_cast<std::size_t>(lanes));
  std::ranges::move(rows, registers.begin());
  const auto at = [&](int index) -> std::optional<Vec>& { return registers[static_cast<std::size_t>(index)]; };
  for (int distance = 1; distance < lanes; distance *= 2) {
    const int unit_bytes = std::min(16, distance * lane_bytes);
    for (int first = 0; first < lanes; ++first) {
      if ((first & distance) != 0 || !at(first)) continue;
      const int second = first + distance;
      const Vec partner = at(second).value_or(*at(first));
      at(second).reset();
      if (column_of(second % (2 * distance)) < columns) {
        at(second) = exchange(*at(first), partner, unit_bytes, Half::high);
      }
      at(first) = exchange(std::move(*at(first)), partner, unit_bytes, Half::low);
    }
  }
  std::vector<Vec> result;
  result.reserve(static_cast<std::size_t>(columns));
  for (int column = 0; column < columns; ++column) result.push_back(std::move(*at(column_of(column))));
  return result;
}

}  // namespace benchjit::emit
