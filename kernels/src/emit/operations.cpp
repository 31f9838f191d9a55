#include "benchjit/emit/operations.hpp"

#include <algorithm>
#include <bit>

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

}  // namespace

void compute(Binary operation, const Vec& dst, const Vec& a, const Source& b) {
  for (const BinaryRow& row : binary_table) {
    if (row.operation == operation && (row.lane_types & types(a.type())) != 0) return apply(row.instruction, dst, a, b);
  }
  refuse_type("this operation", a.type());
}

void compute(Shift shift, const Vec& dst, const Vec& a, int bits) {
  Generator& g = dst.generator();
  for (const ShiftRow& row : shift_table) {
    if (row.shift != shift || (row.lane_types & types(a.type())) == 0) continue;
    if (!g.encodes(Encoding::legacy)) return (g.*row.vex)(dst, a, static_cast<std::uint8_t>(bits));
    copy(dst, a);
    return (g.*row.legacy)(dst, bits);
  }
  refuse_type("a shift", a.type());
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

Source splat(const Vec& like, double value) {
  return splat_bits(like, like.type() == f64 ? std::bit_cast<std::uint64_t>(value)
                                             : std::bit_cast<std::uint32_t>(static_cast<float>(value)));
}

}  // namespace benchjit::emit
