#include "benchjit/emit/tables.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <stdexcept>

#include "benchjit/emit/scratch.hpp"
#include "emit/instruction.hpp"
#include "emit/masked.hpp"

namespace benchjit::emit {
namespace {

// The entries, again and again.
template <class Entry>
VecImage image_of(std::span<const Entry> entries) {
  VecImage image;
  const std::span bytes = std::as_bytes(entries);
  for (std::size_t at = 0; at < image.size(); at += bytes.size()) std::memcpy(&image[at], bytes.data(), bytes.size());
  return image;
}

// These verbs borrow registers, and a hoisted constant's may be among them.
Source in_memory(const Vec& like, const VecImage& image) {
  return {like.generator().constants().address(image), Alignment::vector};
}

std::size_t entries_at_once(const Vec& indices) {
  return static_cast<std::size_t>(native_table_entries(indices.generator().isa().isa, indices.bytes()));
}

// `dst` isn't `indices`.
void look_up_at_once(const Vec& dst, const Vec& indices, std::span<const float> table, Scratch& scratch) {
  Generator& g = dst.generator();
  const auto lanes = static_cast<std::size_t>(dst.bytes() / 4);
  copy(dst, in_memory(dst, image_of(table.first(std::min(lanes, table.size())))));
  if (table.size() > lanes) return g.vpermt2ps(dst, indices, in_memory(dst, image_of(table.subspan(lanes))).operand());
  if (table.size() > 4) return g.vpermps(as_wide(dst), as_wide(indices), dst);
  if (!g.encodes(Encoding::legacy)) return g.vpermilps(dst, dst, indices);
  const Vec control = scratch.vec().as(DataType::u32);
  bit_and(control, indices, in_memory(dst, repeated(3U)));
  mul(control, control, in_memory(dst, repeated(0x04040404U)));
  bit_or(control, control, in_memory(dst, repeated(0x03020100U)));
  g.pshufb(dst, control);
}

// Pairs of entries are 128 words, which two permutations of 64 reach.
void look_up_bytes_in_words(const Vec& dst, const Vec& indices, std::span<const std::uint8_t, 256> table) {
  Generator& g = dst.generator();
  const VecShape words{DataType::f16, 64};
  Scratch scratch(indices.as(words), {dst});
  const Vec pair_index = scratch.vec();
  const Vec upper = scratch.vec();
  const std::array<Vec, 2> pairs{scratch.vec(), scratch.vec()};
  const Opmask mask = scratch.opmask();
  const Vec all = indices.as(words);
  const auto quarter = [&](std::size_t index) { return in_memory(all, image_of(table.subspan(64 * index, 64))); };
  for (const int byte : {0, 1}) {
    const Vec& pair = pairs[static_cast<std::size_t>(byte)];
    const auto test_bit = [&](int bit) {
      g.vptestmw(mask, all, in_memory(all, repeated(static_cast<std::uint16_t>(1 << (8 * byte + bit)))).operand());
    };
    shift_right(pair_index, all, 8 * byte + 1);
    copy(pair, quarter(0));
    g.vpermt2w(pair, pair_index, quarter(1).operand());
    copy(upper, quarter(2));
    g.vpermt2w(upper, pair_index, quarter(3).operand());
    test_bit(7);
    select(pair, mask, upper, pair);
    test_bit(0);
    g.vpsrlw(Xbyak::Xmm(pair) | mask, pair, 8);
  }
  g.vpsllw(pairs[1], pairs[1], 8);
  select_by_bits(pairs[0], in_memory(all, repeated(std::uint16_t{0xff})), pairs[0], pairs[1]);
  copy(dst, pairs[0].as(dst.shape()));
}

// pshufb reads a row of 16 entries, and gives 0 for a negative index. Counting an index down by 16 for each row makes
// it read every row up to its own, so each row holds its difference from the one before.
void look_up_bytes_by_rows(const Vec& dst, const Vec& indices, std::span<const std::uint8_t, 256> table) {
  Scratch scratch(indices.as(DataType::s8), {dst});
  const Vec left = scratch.vec();
  const Vec picked = scratch.vec();
  const Vec result = scratch.vec();
  for (std::size_t row = 0; row < 16; ++row) {
    if (row == 0) {
      copy(left, indices);
    } else if (row == 8) {
      bit_xor(left, indices, in_memory(dst, repeated(std::uint8_t{0x80})));
    } else {
      sub_saturated(left, left, in_memory(dst, repeated(std::uint8_t{16})));
    }
    std::array<std::uint8_t, 16> differences{};
    for (std::size_t column = 0; column < 16; ++column) {
      differences[column] = table[16 * row + column] ^ (row % 8 == 0 ? 0 : table[16 * (row - 1) + column]);
    }
    const Vec& target = row == 0 ? result : picked;
    copy(target, in_memory(dst, repeated(differences)));
    apply(BENCHJIT_INSTRUCTION(pshufb, matters), target, target, left);
    if (row != 0) bit_xor(result, result, picked);
  }
  copy(dst, result);
}

}  // namespace

void look_up(const Vec& dst, const Vec& indices, std::span<const float> table) {
  if (!std::has_single_bit(table.size()) || table.size() < 4 || table.size() > 32) {
    throw std::logic_error("a table of f32 has 4, 8, 16 or 32 entries");
  }
  if (bytes_of(indices.type()) != 4) refuse_type("a look-up of f32", indices.type());
  const std::size_t at_once = std::min(table.size(), entries_at_once(indices));
  Scratch scratch(indices.as(DataType::f32), {dst});
  const Vec result = scratch.vec();
  const auto read = [&](const Vec& to, std::size_t first) {
    Scratch own(to, {indices});
    look_up_at_once(to, indices, table.subspan(first, at_once), own);
  };
  read(result, 0);
  if (at_once < table.size()) {
    dst.generator().detours().emulated = true;
    const Vec picked = scratch.vec();
    const Vec is_here = scratch.vec().as(DataType::s32);
    const auto number = [&](std::size_t value) { return in_memory(dst, repeated(static_cast<std::uint32_t>(value))); };
    for (std::size_t first = at_once; first < table.size(); first += at_once) {
      read(picked, first);
      bit_and(is_here, indices, number(table.size() - at_once));
      compare(Comparison::equal, is_here, is_here, number(first));
      select_by_bits(result, is_here, picked, result);
    }
  }
  copy(dst, result);
}

Group look_up(Group indices, std::span<const float> table) {
  Generator& g = indices.generator();
  const VecShape shape{DataType::f32, indices.parts()[0].bytes()};
  if (table.size() != entries_at_once(indices.parts()[0]) || !g.encodes(Encoding::evex)) {
    return map_parts(std::move(indices), [&](Vec part, std::size_t) {
      Vec result = result_for(part);
      look_up(result, part, table);
      return std::move(result).as(shape);
    });
  }
  // Both halves of the table are loaded at most once for all the parts.
  const auto half = [&](std::span<const float> entries) {
    return in_register(g, shape, g.constants().frequent(shape, image_of(entries)));
  };
  const Vec low = half(table.first(table.size() / 2));
  const Vec high = half(table.last(table.size() / 2));
  return map_parts(std::move(indices), [&](Vec part, std::size_t) {
    Vec result = result_for(part).as(shape);
    copy(result, part);
    g.vpermi2ps(result, low, high);
    return result;
  });
}

void look_up(const Vec& dst, const Vec& indices, std::span<const std::uint8_t, 256> table) {
  if (bytes_of(indices.type()) != 1) refuse_type("a look-up of bytes", indices.type());
  if (is_too_wide_for_integers(indices)) {
    return by_halves(dst, indices, indices, [&](const Vec& to, const Vec& x, const Vec&) { look_up(to, x, table); });
  }
  if (dst.generator().encodes(Encoding::evex)) return look_up_bytes_in_words(dst, indices, table);
  look_up_bytes_by_rows(dst, indices, table);
}

}  // namespace benchjit::emit
