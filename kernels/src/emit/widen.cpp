// Loads that convert the stored type to f32 or f64.
#include <algorithm>
#include <array>
#include <bit>

#include "benchjit/emit/conditions.hpp"
#include "benchjit/emit/convert.hpp"
#include "benchjit/emit/memory.hpp"
#include "emit/instruction.hpp"

namespace benchjit::emit {
namespace {

// Elements in memory, on their way into the 4-byte lanes of a register of `bytes`.
struct Elements {
  Generator& g;
  DataType type;
  const Xbyak::RegExp& from;
  int count;
  int bytes;

  bool fill_register() const { return count * 4 == bytes; }
  Vec loaded() const { return load(g, {type, std::max(16, bytes / 4 * bytes_of(type))}, from, count); }
  // For an extending instruction, which reads no more than it needs and asks for no alignment.
  Source operand() const { return fill_register() ? Source(g.ptr[from]) : Source(loaded()); }
};

Vec extended(const Elements& elements) {
  Generator& g = elements.g;
  const Source narrow = elements.operand();
  Vec result = g.vec({DataType::u32, elements.bytes});
  switch (elements.type) {
    case DataType::s8: BENCHJIT_EITHER_FORM(g, pmovsxbd, result, narrow.operand()); break;
    case DataType::u8: BENCHJIT_EITHER_FORM(g, pmovzxbd, result, narrow.operand()); break;
    default: BENCHJIT_EITHER_FORM(g, pmovzxwd, result, narrow.operand());
  }
  return result;
}

// Where it can, one shuffle both spreads the words and zeroes the low halves.
Vec widened_bf16(const Elements& elements) {
  Generator& g = elements.g;
  const VecShape shape{DataType::f32, elements.bytes};
  std::array<std::uint32_t, 16> control{};
  if (elements.bytes == 64) {
    // A 32-byte load has zeroed word 31.
    for (std::uint32_t lane = 0; lane < 16; ++lane) control[lane] = lane << 16 | 31;
    Vec words = elements.loaded().as(shape);
    g.vpermw(words, in_register(g, shape, g.constants().frequent(shape, std::bit_cast<VecImage>(control))), words);
    return words;
  }
  if (elements.bytes == 32 && !elements.fill_register()) return shift_left(extended(elements), 16).as(shape);
  for (std::uint32_t lane = 0; lane < 8; ++lane) control[lane] = 0x01008080 + 0x02020000 * lane;
  Vec words = elements.bytes == 16 ? elements.loaded().as(shape) : g.vec(shape);
  if (elements.bytes == 32) {
    g.encodes(Encoding::evex) ? g.vbroadcasti32x4(as_wide(words), g.ptr[elements.from])
                              : g.vbroadcasti128(as_wide(words), g.ptr[elements.from]);
  }
  return applied(BENCHJIT_INSTRUCTION(pshufb, matters), std::move(words),
                 g.constants().frequent(shape, std::bit_cast<VecImage>(control)));
}

// Without F16C: put the fields in f32's places, and rebias by a multiplication, which also normalises subnormals.
Vec emulated_f16(const Elements& elements) {
  Vec value = shift_right(shift_left(extended(elements), 16).as(DataType::s32), 3).as(DataType::f32);
  bit_and(value, value, splat_bits(value, 0x8fffe000));
  mul(value, value, splat(value, 0x1p112));
  const Vec magnitude = bit_and(value, splat_bits(value, 0x7fffffff));
  const Condition special = compare(Comparison::not_less, magnitude, splat(value, 65536));
  copy(magnitude, splat_bits(value, 0x7f800000));
  return bit_or(std::move(value), keep_where(special, magnitude));
}

Vec widened_f16(const Elements& elements) {
  if (!elements.g.isa().f16c) return emulated_f16(elements);
  Vec result = elements.g.vec({DataType::f32, elements.bytes});
  elements.g.vcvtph2ps(result, elements.operand().operand());
  return result;
}

// As f32, or for integers as s32.
Vec in_four_bytes(const Elements& elements) {
  switch (elements.type) {
    case DataType::bf16: return widened_bf16(elements);
    case DataType::f16: return widened_f16(elements);
    case DataType::s8:
    case DataType::u8: return extended(elements).as(DataType::s32);
    case DataType::f32:
    case DataType::s32: return elements.loaded();
    default: refuse_type("widening", elements.type);
  }
}

}  // namespace

Vec load_as(Generator& generator, VecShape shape, DataType stored, const Xbyak::RegExp& from, int count) {
  Generator& g = generator;
  if (stored == shape.type) return load(g, shape, from, count);
  const Vec value = in_four_bytes({g, stored, from, count, std::max(16, shape.lanes() * 4)});
  Vec result = value.as(shape);
  if (shape.type == DataType::f64 && is_floating(stored)) {
    BENCHJIT_EITHER_FORM(g, cvtps2pd, result, value);
  } else if (shape.type == DataType::f64) {
    BENCHJIT_EITHER_FORM(g, cvtdq2pd, result, value);
  } else if (!is_floating(stored)) {
    BENCHJIT_EITHER_FORM(g, cvtdq2ps, result, value);
  }
  return result;
}

}  // namespace benchjit::emit
