#include "benchjit/emit/operations.hpp"

#include <algorithm>
#include <bit>
#include <limits>
#include <stdexcept>
#include <string>

#include "benchjit/emit/scratch.hpp"
#include "emit/emulation.hpp"
#include "emit/instruction.hpp"

namespace benchjit::emit {
namespace {

using TypeSet = std::uint32_t;

template <class... Types>
constexpr TypeSet types(Types... type) {
  return ((1U << static_cast<unsigned>(type)) | ...);
}

struct BinaryRow {
  Binary operation;
  TypeSet lane_types;
  Instruction instruction;
};

using enum DataType;
constexpr TypeSet every_type = ~TypeSet{0};

// Logic uses the float forms for every type: they alone exist at every width of every ISA.
constexpr BinaryRow binary_table[] = {
    {Binary::bit_and, every_type, BENCHJIT_INSTRUCTION(andps, commutes)},
    {Binary::bit_or, every_type, BENCHJIT_INSTRUCTION(orps, commutes)},
    {Binary::bit_xor, every_type, BENCHJIT_INSTRUCTION(xorps, commutes)},
    {Binary::bit_andn, every_type, BENCHJIT_INSTRUCTION(andnps, matters)},
    {Binary::add, types(f32), BENCHJIT_INSTRUCTION(addps, commutes)},
    {Binary::add, types(f64), BENCHJIT_INSTRUCTION(addpd, commutes)},
    {Binary::add, types(s32, u32), BENCHJIT_INSTRUCTION(paddd, commutes)},
    {Binary::add, types(s64, u64), BENCHJIT_INSTRUCTION(paddq, commutes)},
    {Binary::sub, types(f32), BENCHJIT_INSTRUCTION(subps, matters)},
    {Binary::sub, types(f64), BENCHJIT_INSTRUCTION(subpd, matters)},
    {Binary::sub, types(s32, u32), BENCHJIT_INSTRUCTION(psubd, matters)},
    {Binary::sub, types(s64, u64), BENCHJIT_INSTRUCTION(psubq, matters)},
    {Binary::mul, types(f32), BENCHJIT_INSTRUCTION(mulps, commutes)},
    {Binary::mul, types(f64), BENCHJIT_INSTRUCTION(mulpd, commutes)},
    {Binary::mul, types(s32, u32), BENCHJIT_INSTRUCTION(pmulld, commutes)},
    {Binary::div, types(f32), BENCHJIT_INSTRUCTION(divps, matters)},
    {Binary::div, types(f64), BENCHJIT_INSTRUCTION(divpd, matters)},
    {Binary::min, types(f32), BENCHJIT_INSTRUCTION(minps, matters)},
    {Binary::min, types(f64), BENCHJIT_INSTRUCTION(minpd, matters)},
    {Binary::min, types(s32), BENCHJIT_INSTRUCTION(pminsd, commutes)},
    {Binary::min, types(u32), BENCHJIT_INSTRUCTION(pminud, commutes)},
    {Binary::max, types(f32), BENCHJIT_INSTRUCTION(maxps, matters)},
    {Binary::max, types(f64), BENCHJIT_INSTRUCTION(maxpd, matters)},
    {Binary::max, types(s32), BENCHJIT_INSTRUCTION(pmaxsd, commutes)},
    {Binary::max, types(u32), BENCHJIT_INSTRUCTION(pmaxud, commutes)},
};

// Before AVX-512 these are emulated.
struct EvexRow {
  Binary operation;
  TypeSet lane_types;
  void (Xbyak::CodeGenerator::*instruction)(const Xbyak::Xmm&, const Xbyak::Xmm&, const Xbyak::Operand&);
};

constexpr EvexRow evex_table[] = {
    {Binary::mul, types(s64, u64), &Generator::vpmullq}, {Binary::min, types(s64), &Generator::vpminsq},
    {Binary::min, types(u64), &Generator::vpminuq},      {Binary::max, types(s64), &Generator::vpmaxsq},
    {Binary::max, types(u64), &Generator::vpmaxuq},
};

struct ShiftRow {
  Shift shift;
  TypeSet lane_types;
  void (Xbyak::CodeGenerator::*legacy)(const Xbyak::Mmx&, int);
  void (Xbyak::CodeGenerator::*vex)(const Xbyak::Xmm&, const Xbyak::Operand&, std::uint8_t);
};

constexpr ShiftRow shift_table[] = {
    {Shift::left, types(s32, u32), &Generator::pslld, &Generator::vpslld},
    {Shift::left, types(s64, u64), &Generator::psllq, &Generator::vpsllq},
    {Shift::right, types(s32), &Generator::psrad, &Generator::vpsrad},
    {Shift::right, types(u32), &Generator::psrld, &Generator::vpsrld},
    {Shift::right, types(u64), &Generator::psrlq, &Generator::vpsrlq},
    {Shift::right, types(bf16, f16), &Generator::psrlw, &Generator::vpsrlw},
};

void integer_abs(const Vec& dst, const Source& a) {
  Generator& g = dst.generator();
  if (dst.type() != s32 && dst.type() != s64) refuse_type("abs", dst.type());
  if (dst.type() == s64 && g.encodes(Encoding::evex)) return g.vpabsq(dst, a.operand());
  if (a.vec() == nullptr) copy(dst, a);
  const Vec& value = a.vec() != nullptr ? *a.vec() : dst;
  dst.type() == s64 ? emulate_abs_s64(dst, value) : BENCHJIT_EITHER_FORM(g, pabsd, dst, value);
}

// An FMA instruction overwrites one of its three operands, and its digits say which.
void fused_mul_add(const Vec& dst, const Vec& a, const Source& b, const Source& c) {
  Generator& g = dst.generator();
  const bool single = a.type() == f32;
  if (c.is(dst) || (!b.is(dst) && a.getIdx() != dst.getIdx())) {
    copy(dst, c);
    return single ? g.vfmadd231ps(dst, a, b.operand()) : g.vfmadd231pd(dst, a, b.operand());
  }
  Scratch scratch(dst, {a, b, c});
  const Vec factor = b.is(dst) ? a : scratch.in_register(b);
  const Source addend = scratch(c);
  single ? g.vfmadd213ps(dst, factor, addend.operand()) : g.vfmadd213pd(dst, factor, addend.operand());
}

}  // namespace

void compute(Binary operation, const Vec& dst, const Vec& a, const Source& b) {
  for (const BinaryRow& row : binary_table) {
    if (row.operation == operation && (row.lane_types & types(a.type())) != 0) return apply(row.instruction, dst, a, b);
  }
  Generator& g = dst.generator();
  for (const EvexRow& row : evex_table) {
    if (row.operation != operation || (row.lane_types & types(a.type())) == 0) continue;
    return g.encodes(Encoding::evex) ? (g.*row.instruction)(dst, a, b.operand()) : emulate_64(operation, dst, a, b);
  }
  refuse_type("this operation", a.type());
}

void compute(Shift shift, const Vec& dst, const Vec& a, int bits) {
  Generator& g = dst.generator();
  if (bits < 0 || bits >= 8 * bytes_of(a.type())) {
    throw std::logic_error(std::string(name(a.type())) + " lanes can't be shifted by " + std::to_string(bits));
  }
  if (shift == Shift::right && a.type() == s64) {
    return g.encodes(Encoding::evex) ? g.vpsraq(dst, a, static_cast<std::uint8_t>(bits))
                                     : emulate_shift_right_s64(dst, a, bits);
  }
  for (const ShiftRow& row : shift_table) {
    if (row.shift != shift || (row.lane_types & types(a.type())) == 0) continue;
    if (!g.encodes(Encoding::legacy)) return (g.*row.vex)(dst, a, static_cast<std::uint8_t>(bits));
    copy(dst, a);
    return (g.*row.legacy)(dst, bits);
  }
  refuse_type("a shift", a.type());
}

void compute(Unary operation, const Vec& dst, const Source& a) {
  const DataType type = dst.type();
  if (operation == Unary::abs && !is_floating(type)) return integer_abs(dst, a);
  if (a.vec() == nullptr) copy(dst, a);
  const Vec& value = a.vec() != nullptr ? *a.vec() : dst;
  if (operation == Unary::abs) return bit_and(dst, value, splat_bits(dst, sign_bit(type) - 1));
  if (is_floating(type)) return bit_xor(dst, value, splat_bits(dst, sign_bit(type)));
  // ~a + 1 needs no register of zeros.
  const Source minus_one = splat(dst, -1);
  bit_xor(dst, value, minus_one);
  sub(dst, dst, minus_one);
}

void mul_add(const Vec& dst, const Vec& a, const Source& b, const Source& c) {
  Generator& g = dst.generator();
  if (a.type() == f32 || a.type() == f64) {
    if (g.isa().fma) return fused_mul_add(dst, a, b, c);
    g.detours().emulated = true;
  }
  Scratch scratch(a, {dst, b, c});
  const Vec product = c.is(dst) ? scratch.vec() : dst.as(a.type());
  mul(product, a, scratch(b));
  add(dst, product, scratch(c));
}

void broadcast(const Vec& dst, const Vec& a) {
  Generator& g = dst.generator();
  const int lane_bytes = bytes_of(a.type());
  if (lane_bytes < 4) refuse_type("broadcast", a.type());
  const Vec first = a.resized(16);
  if (dst.bytes() > 16 && g.isa().integer_bytes >= dst.bytes()) {
    return lane_bytes == 4 ? g.vbroadcastss(dst, first) : g.vbroadcastsd(as_wide(dst), first);
  }
  // Before AVX2, a broadcast reads only memory.
  const Vec low = dst.resized(16);
  BENCHJIT_EITHER_FORM(g, pshufd, low, first, lane_bytes == 4 ? 0x00 : 0x44);
  if (dst.bytes() > 16) g.vinsertf128(as_wide(dst), as_wide(dst), low, 1);
}

void copy(const Vec& dst, const Source& from) {
  if (!from.is(dst)) dst.generator().move(dst, from.operand());
}

void clear(const Vec& dst) {
  const Vec low = dst.resized(16);  // Writing it zeroes the rest.
  bit_xor(low, low, low);
}

Vec zeros(Generator& generator, VecShape shape) {
  Vec result = generator.vec(shape);
  clear(result);
  return result;
}

Vec in_register(Generator& generator, VecShape shape, const Source& source) {
  if (source.vec() != nullptr) return *source.vec();
  Vec result = generator.vec(shape);
  copy(result, source);
  return result;
}

Source splat_bits(const Vec& like, std::uint64_t bits) {
  for (int filled = 8 * bytes_of(like.type()); filled < 64; filled *= 2) {
    bits = (bits & ((std::uint64_t{1} << filled) - 1)) | bits << filled;
  }
  return like.generator().constants().frequent(like.shape(), repeated(bits));
}

Source splat(const Vec& like, double value) { return splat_bits(like, number_bits(like.type(), value)); }

std::uint64_t number_bits(DataType type, double value) {
  if (type == f64) return std::bit_cast<std::uint64_t>(value);
  if (type == f32) return std::bit_cast<std::uint32_t>(static_cast<float>(value));
  if (is_floating(type)) refuse_type("a number", type);
  return value < 0 ? static_cast<std::uint64_t>(static_cast<std::int64_t>(value)) : static_cast<std::uint64_t>(value);
}

std::uint64_t neutral_bits(Binary operation, DataType type) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  const std::uint64_t lowest = info(type).kind == NumberKind::signed_integer ? sign_bit(type) : 0;
  switch (operation) {
    case Binary::add: return number_bits(type, -0.0);  // Adding +0 would change -0.
    case Binary::mul: return number_bits(type, 1);
    case Binary::min: return is_floating(type) ? number_bits(type, infinity) : ~lowest;
    case Binary::max: return is_floating(type) ? number_bits(type, -infinity) : lowest;
    default: throw std::logic_error("only add, mul, min and max have a neutral value");
  }
}

}  // namespace benchjit::emit
