// Loads that convert the stored type to f32 or f64.
#include <algorithm>
#include <array>
#include <bit>

#include "benchjit/emit/conditions.hpp"
#include "benchjit/emit/convert.hpp"
#include "benchjit/emit/memory.hpp"
#include "benchjit/emit/shuffles.hpp"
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
  // The source for an instruction such as pmovsx, which reads only the elements that it needs, at any alignment.
  Source operand() const { return fill_register() ? Source(g.ptr[from]) : Source(loaded()); }
};

Vec extended(const Elements& elements) {
  Generator& g = elements.g;
  const Source narrow = elements.operand();
  Vec result = g.vec({DataType::u32, elements.bytes});
  switch (elements.type) {
    case DataType::f8_e5m2:
    case DataType::f8_e4m3:
    case DataType::s8: BENCHJIT_EITHER_FORM(g, pmovsxbd, result, narrow.operand()); break;
    case DataType::u8: BENCHJIT_EITHER_FORM(g, pmovzxbd, result, narrow.operand()); break;
    default: BENCHJIT_EITHER_FORM(g, pmovsxwd, result, narrow.operand());
  }
  return result;
}

// Where it can, one shuffle both spreads the words and zeroes the low halves.
Vec widened_bf16(const Elements& elements) {
  Generator& g = elements.g;
  const VecShape shape{DataType::f32, elements.bytes};
  std::array<std::uint32_t, 16> control{};
  if (elements.bytes == 64) {
    // The load was of 32 bytes, so word 31 is zero. It supplies each lane's low half.
    for (std::uint32_t lane = 0; lane < 16; ++lane) control[lane] = lane << 16 | 31;
    Vec words = elements.loaded().as(shape);
    g.vpermw(words, in_register(g, shape, g.constants().frequent(shape, std::bit_cast<VecImage>(control))), words);
    return words;
  }
  if (elements.bytes == 32 && !elements.fill_register()) return shift_left(extended(elements), 16).as(shape);
  for (std::uint32_t lane = 0; lane < 8; ++lane) control[lane] = 0x01008080 + 0x02020000 * lane;
  Vec words = elements.bytes == 16 ? elements.loaded().as(shape) : g.vec(shape);
  if (elements.bytes == 32 && g.encodes(Encoding::evex)) {
    g.vbroadcasti32x4(as_wide(words), g.ptr[elements.from]);
  } else if (elements.bytes == 32) {
    g.vbroadcasti128(as_wide(words), g.ptr[elements.from]);
  }
  return applied(BENCHJIT_INSTRUCTION(pshufb, matters), std::move(words),
                 g.constants().frequent(shape, std::bit_cast<VecImage>(control)));
}

// The magnitude of an f16 or an f8 as an f32, from its sign-extended bits. It treats subnormals as if they had a
// leading 1, which the caller corrects.
Vec size_if_normal(const Vec& bits, DataType type) {
  Vec fields = shift_left(bits, type == DataType::f16 ? 13 : (type == DataType::f8_e5m2 ? 21 : 20));
  if (type == DataType::f8_e4m3) {
    bit_and(fields, fields, splat_bits(bits, 0x07f00000));
    return add(std::move(fields), splat_bits(bits, (127 - 7) << 23)).as(DataType::f32);
  }
  // Setting the top bits gives infinity and NaN the exponent that they have in f32. The product undoes the sign and the
  // extra bias.
  Vec negative = bit_or(std::move(fields), splat_bits(bits, 0xf0000000)).as(DataType::f32);
  const Source rebias = splat(negative, -0x1p-112);
  return mul(std::move(negative), rebias);
}

// For CPUs without F16C. No intermediate value is an f32 subnormal, which DAZ would read as zero.
Vec emulated_small_float(const Elements& elements) {
  const bool is_e4m3 = elements.type == DataType::f8_e4m3;
  Vec bits = extended(elements);
  Vec size = size_if_normal(bits, elements.type);
  // Doubling and taking the leading 1 off gives a subnormal's true size, and makes no other size smaller.
  const Vec other = add(size, size);
  sub(other, other, splat(size, is_e4m3 ? 0x1p-6 : 0x1p-14));
  min(size, size, other);
  if (is_e4m3) {
    // e4m3's NaN has come out as 480. The comparison gives all ones there, which is an f32 NaN.
    compare(Comparison::equal, other, size, splat(size, 480));
    bit_or(size, size, other);
  }
  bit_and(bits, bits, splat_bits(size, sign_bit(DataType::f32)));
  return bit_or(std::move(size), bits);
}

Vec from_halves(const Elements& elements, const Source& halves) {
  Vec result = elements.g.vec({DataType::f32, elements.bytes});
  elements.g.vcvtph2ps(result, halves.operand());
  return result;
}

// Converts through f16. An e5m2 is the top byte of an f16. An e4m3 placed one bit lower is an f16 of its value / 2^8,
// unless it is NaN.
Vec widened_f8(const Elements& elements) {
  Generator& g = elements.g;
  const Vec words = g.vec({DataType::f16, std::max(16, elements.bytes / 2)});
  g.vpmovsxbw(words, elements.bytes == 16 ? Source(elements.loaded()).operand() : elements.operand().operand());
  g.vpsllw(words, words, elements.type == DataType::f8_e5m2 ? 8 : 7);
  if (elements.type == DataType::f8_e5m2) return from_halves(elements, words);
  // The f16 exponent's top bit now holds a copy of the sign, but must be set only for NaN. Adding 1 to the e4m3's last
  // bit carries into it only for NaN, so the XOR sets it right.
  const Vec carried = applied(BENCHJIT_INSTRUCTION(paddw, commutes), words, splat_bits(words, 0x80));
  bit_and(carried, carried, splat_bits(words, 0x4000));
  bit_xor(words, words, carried);
  Vec value = from_halves(elements, words);
  const Source rebias = splat(value, 0x1p8);
  return mul(std::move(value), rebias);
}

// Loads floats as f32, and integers as s32.
Vec in_four_bytes(const Elements& elements) {
  switch (elements.type) {
    case DataType::bf16: return widened_bf16(elements);
    case DataType::f16:
      return elements.g.isa().f16c ? from_halves(elements, elements.operand()) : emulated_small_float(elements);
    case DataType::f8_e5m2:
    case DataType::f8_e4m3: return elements.g.isa().f16c ? widened_f8(elements) : emulated_small_float(elements);
    case DataType::s8:
    case DataType::u8: return extended(elements).as(DataType::s32);
    case DataType::f32:
    case DataType::s32: return elements.loaded();
    default: refuse_type("widening", elements.type);
  }
}

}  // namespace

// NOLINTNEXTLINE(performance-unnecessary-value-param): by value, so that a temporary's register can be reused
Vec to_f64(Vec singles, VecShape shape) {
  Vec result = result_for(singles).as(shape);
  BENCHJIT_EITHER_FORM(result.generator(), cvtps2pd, result, singles);
  return result;
}

Vec load_as(Generator& generator, VecShape shape, DataType stored, const Xbyak::RegExp& from, int count) {
  Generator& g = generator;
  if (stored == shape.type) return load(g, shape, from, count);
  // AVX widens narrow elements with its 16-byte integer instructions.
  if (const int half = shape.lanes() / 2; bytes_of(stored) < 4 && shape.lanes() * 4 > g.isa().integer_bytes) {
    const auto load_half = [&](int first) {
      return load_as(g, {shape.type, 16}, stored, from + static_cast<std::size_t>(first * bytes_of(stored)),
                     std::clamp(count - first, 0, half));
    };
    Vec low = load_half(0);
    return concatenate(std::move(low), load_half(half), 16);
  }
  Vec value = in_four_bytes({g, stored, from, count, std::max(16, shape.lanes() * 4)});
  if (is_floating(stored)) return shape.type == DataType::f64 ? to_f64(std::move(value), shape) : std::move(value);
  Vec result = value.as(shape);
  if (shape.type == DataType::f64) BENCHJIT_EITHER_FORM(g, cvtdq2pd, result, value);
  if (shape.type == DataType::f32) to_float(result, value);
  return result;
}

}  // namespace benchjit::emit
