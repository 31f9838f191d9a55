#include "benchjit/emit/dot.hpp"

#include <array>
#include <bit>

#include "benchjit/emit/scratch.hpp"
#include "benchjit/emit/shuffles.hpp"
#include "emit/instruction.hpp"

namespace benchjit::emit {
namespace {

void multiply_words(const Vec& dst, const Vec& a, const Source& b) {
  apply(BENCHJIT_INSTRUCTION(pmaddwd, commutes), dst, a, b);
}

// Multiplies unsigned by signed bytes, and adds neighbouring products. Each sum saturates at 16 bits.
void multiply_bytes(const Vec& dst, const Vec& a, const Vec& b) {
  apply(BENCHJIT_INSTRUCTION(pmaddubsw, matters), dst, a, b);
}

void emulate_bf16_dot(const Vec& sum, const Vec& a, const Vec& b) {
  Scratch scratch(sum, {a, b});
  const Vec x = scratch.vec();
  const Vec y = scratch.vec();
  bit_and(x, a, in_memory(sum, repeated(0xffff0000U)));
  bit_and(y, b, in_memory(sum, repeated(0xffff0000U)));
  mul_add(sum, x, y, sum);
  shift_left(x.as(DataType::u32), a.as(DataType::u32), 16);
  shift_left(y.as(DataType::u32), b.as(DataType::u32), 16);
  mul_add(sum, x, y, sum);
}

// Multiplies a byte's top bit and its other seven separately, since neither part alone can make a pair's sum saturate.
void emulate_byte_dot(const Vec& sum, const Vec& a, const Vec& b) {
  Scratch scratch(sum, {a, b});
  const Vec part = scratch.vec();
  for (const std::uint32_t bits : {0x7f7f7f7fU, 0x80808080U}) {
    bit_and(part, a, in_memory(sum, repeated(bits)));
    multiply_bytes(part, part, b);
    multiply_words(part, part, in_memory(sum, repeated(std::int16_t{1})));
    add(sum, sum, part);
  }
}

}  // namespace

void add_dot(Dot dot, const Vec& sum, const Vec& a, const Vec& b) {
  Generator& g = sum.generator();
  if (dot == Dot::floats) return mul_add(sum, a.as(DataType::f32), b, sum);
  if (dot == Dot::bf16s && g.isa().bf16) return g.vdpbf16ps(sum, a, b);
  if (dot == Dot::words && g.isa().vnni) return g.vpdpwssd(sum, a, b);
  if (dot == Dot::bytes && g.isa().vnni) return g.vpdpbusd(sum, a, b);
  g.detours().emulated = true;
  if (dot == Dot::bf16s) return emulate_bf16_dot(sum, a, b);
  if (dot == Dot::bytes) return emulate_byte_dot(sum, a, b);
  Scratch scratch(sum, {a, b});
  const Vec products = scratch.vec();
  if (dot == Dot::words) {
    multiply_words(products, a, b);
    return add(sum, sum, products);
  }
  multiply_bytes(products, a, b);
  apply(BENCHJIT_INSTRUCTION(paddw, commutes), sum, sum, products);
}

void join_small_sums(const Vec& sum) { multiply_words(sum, sum, splat_bits(sum.as(DataType::s32), 0x00010001)); }

// Interleaving stays within 16-byte units, so each row is first permuted, four columns at a time, into the units that
// need them.
std::vector<Vec> interleave_factors(std::vector<Vec> rows) {
  const int count = static_cast<int>(rows.size());
  const int units = rows.front().bytes() / 16;
  std::vector<int> pieces(static_cast<std::size_t>(units * count));
  for (int piece = 0; int& source : pieces) {
    source = piece % count * units + piece / count;
    ++piece;
  }
  for (Vec& row : rows)
    row = permute(std::move(row).as(count == 2 ? DataType::u64 : DataType::u32), pieces, Reuse::frequent);
  const auto interleave_pair = [&](std::size_t first, std::size_t second, int bytes) {
    Vec low = interleave(rows[first], rows[second], bytes, Half::low);
    rows[second] = interleave(std::exchange(rows[first], std::move(low)), rows[second], bytes, Half::high);
  };
  if (count == 2) {
    interleave_pair(0, 1, 2);
    return rows;
  }
  interleave_pair(0, 1, 1);
  interleave_pair(2, 3, 1);
  interleave_pair(0, 2, 2);
  interleave_pair(1, 3, 2);
  std::swap(rows[1], rows[2]);
  return rows;
}

// NOLINTNEXTLINE(performance-unnecessary-value-param): by value, so that a named register never counts as a temporary
Vec round_to_factors(Vec first, const Vec& second) {
  Generator& g = first.generator();
  if (!g.isa().bf16) refuse_type("rounding to factors on this ISA", DataType::bf16);
  std::array<std::uint16_t, 32> in_turns{};
  for (int word = 0; std::uint16_t & index : in_turns) {
    index = static_cast<std::uint16_t>(word % 2 * first.lanes() + word / 2);
    ++word;
  }
  Vec factors = result_for(first);
  g.vcvtne2ps2bf16(factors, second, first);
  g.vpermw(factors,
           in_register(g, first.shape(), g.constants().frequent(first.shape(), std::bit_cast<VecImage>(in_turns))),
           factors);
  return factors;
}

Vec to_words(Generator& generator, VecShape bytes, const Source& from) {
  Vec words = generator.vec({DataType::u32, bytes.bytes});
  const Source half = from.vec() != nullptr ? Source(from.vec()->resized(std::max(16, bytes.bytes / 2))) : from;
  if (bytes.type == DataType::s8) {
    BENCHJIT_EITHER_FORM(generator, pmovsxbw, words, half.operand());
  } else {
    BENCHJIT_EITHER_FORM(generator, pmovzxbw, words, half.operand());
  }
  return words;
}

}  // namespace benchjit::emit
