#include <algorithm>
#include <bit>
#include <cstring>
#include <stdexcept>

#include "benchjit/emit/conditions.hpp"
#include "benchjit/emit/scratch.hpp"
#include "benchjit/emit/tables.hpp"
#include "emit/instruction.hpp"

namespace benchjit::emit {
namespace {

// A vector's bytes, filled with the entries repeated.
template <class Entry>
VecImage image_of(std::span<const Entry> entries) {
  VecImage image;
  const std::span bytes = std::as_bytes(entries);
  for (std::size_t at = 0; at < image.size(); at += bytes.size()) std::memcpy(&image[at], bytes.data(), bytes.size());
  return image;
}

std::size_t entries_at_once(const Vec& indices) {
  return static_cast<std::size_t>(native_table_entries(indices.generator().isa().isa, indices.bytes()));
}

// Looks up in a table that one permutation covers. `dst` must not be `indices`.
void look_up_at_once(const Vec& dst, const Vec& indices, std::span<const float> table) {
  Generator& g = dst.generator();
  const auto lanes = static_cast<std::size_t>(dst.bytes() / 4);
  copy(dst, in_memory(dst, image_of(table.first(std::min(lanes, table.size())))));
  if (table.size() > lanes) return g.vpermt2ps(dst, indices, in_memory(dst, image_of(table.subspan(lanes))).operand());
  if (table.size() > 4) return g.vpermps(as_wide(dst), as_wide(indices), dst);
  if (!g.encodes(Encoding::legacy)) return g.vpermilps(dst, dst, indices);
  Scratch scratch(dst, {indices});
  const Vec control = scratch.vec().as(DataType::u32);
  bit_and(control, indices, in_memory(dst, repeated(3U)));
  mul(control, control, in_memory(dst, repeated(0x04040404U)));
  bit_or(control, control, in_memory(dst, repeated(0x03020100U)));
  g.pshufb(dst, control);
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
  look_up_at_once(result, indices, table.first(at_once));
  if (at_once < table.size()) {
    dst.generator().detours().emulated = true;
    const Vec picked = scratch.vec();
    const Vec is_here = scratch.vec().as(DataType::s32);
    const auto number = [&](std::size_t value) { return in_memory(dst, repeated(static_cast<std::uint32_t>(value))); };
    for (std::size_t first = at_once; first < table.size(); first += at_once) {
      look_up_at_once(picked, indices, table.subspan(first, at_once));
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
    return map_parts(std::move(indices), [&](const Vec& part, std::size_t) {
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
  return map_parts(std::move(indices), [&](const Vec& part, std::size_t) {
    Vec result = result_for(part).as(shape);
    copy(result, part);
    g.vpermi2ps(result, low, high);
    return result;
  });
}

}  // namespace benchjit::emit
