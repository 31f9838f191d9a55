#include "benchjit/emit/operations.hpp"

#include <bit>
#include <limits>
#include <stdexcept>
#include <string>

#include "benchjit/emit/scratch.hpp"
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
    {Binary::add, types(s8, u8), BENCHJIT_INSTRUCTION(paddb, commutes)},
    {Binary::sub, types(s8, u8), BENCHJIT_INSTRUCTION(psubb, matters)},
    {Binary::add_saturated, types(s8), BENCHJIT_INSTRUCTION(paddsb, commutes)},
    {Binary::add_saturated, types(u8), BENCHJIT_INSTRUCTION(paddusb, commutes)},
    {Binary::sub_saturated, types(s8), BENCHJIT_INSTRUCTION(psubsb, matters)},
    {Binary::sub_saturated, types(u8), BENCHJIT_INSTRUCTION(psubusb, matters)},
    {Binary::min, types(s8), BENCHJIT_INSTRUCTION(pminsb, commutes)},
    {Binary::min, types(u8), BENCHJIT_INSTRUCTION(pminub, commutes)},
    {Binary::max, types(s8), BENCHJIT_INSTRUCTION(pmaxsb, commutes)},
    {Binary::max, types(u8), BENCHJIT_INSTRUCTION(pmaxub, commutes)},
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
    {Binary::max, types(u64), &Generator::vpmaxuq},      {Binary::scale, types(f32), &Generator::vscalefps},
    {Binary::scale, types(f64), &Generator::vscalefpd},
};

struct ShiftRow {
  Shift operation;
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

bool is_logic(Binary operation) { return operation >= Binary::bit_and && operation <= Binary::bit_andn; }

// min or max that gives NaN if either operand is NaN. The plain instruction does so only for a NaN in `b`.
void extreme_or_nan(Binary plain, const Vec& dst, const Vec& a, const Source& b) {
  if (!is_floating(a.type())) return compute(plain, dst, a, b);
  Generator& g = dst.generator();
  Scratch scratch(a, {dst, b});
  const bool overwrites_register = b.is(dst) || (b.vec() != nullptr && Source(a).is(dst));
  if (g.encodes(Encoding::evex) && overwrites_register) {
    // This table replaces a lane by the other operand's if that is a NaN of either kind, and otherwise keeps it.
    const Source nans_replace = scratch(splat_bits(a, 0x11));
    const Vec other = b.is(dst) ? a : b.vec()->as(a.type());
    compute(plain, dst, other, dst);
    if (a.type() == f64) return g.vfixupimmpd(dst, other, nans_replace.operand(), 0);
    return g.vfixupimmps(dst, other, nans_replace.operand(), 0);
  }
  if (g.encodes(Encoding::evex)) {
    // This takes one instruction more, but only the last waits for `b`, which may be a running total.
    const Opmask number = scratch.opmask();
    compare(Comparison::equal, number, a, a);
    copy(dst, a);
    return compute_masked(plain, dst, number, a, scratch(b));
  }
  const Vec nan = scratch.vec();
  compare(Comparison::not_equal, nan, a, a);
  compute(plain, dst, a, scratch(b));
  bit_or(dst, dst, nan);
}

// Null if the table has none.
template <class Row, std::size_t size>
const Row* find_row(const Row (&table)[size], decltype(Row::operation) operation, DataType type) {
  for (const Row& row : table) {
    if (row.operation == operation && (row.lane_types & types(type)) != 0) return &row;
  }
  return nullptr;
}

}  // namespace

void compute(Binary operation, const Vec& dst, const Vec& a, const Source& b) {
  if (operation == Binary::min_or_nan) return extreme_or_nan(Binary::min, dst, a, b);
  if (operation == Binary::max_or_nan) return extreme_or_nan(Binary::max, dst, a, b);
  if (!is_floating(a.type()) && !is_logic(operation) && is_too_wide_for_integers(a)) {
    return by_halves(dst, a, b, [&](const Vec& to, const Vec& x, const Vec& y) { compute(operation, to, x, y); });
  }
  if (const auto* row = find_row(binary_table, operation, a.type())) return apply(row->instruction, dst, a, b);
  const auto* row = find_row(evex_table, operation, a.type());
  if (row == nullptr) refuse_type("this operation", a.type());
  Generator& g = dst.generator();
  if (g.encodes(Encoding::evex)) return (g.*row->instruction)(dst, a, b.operand());
  if (operation == Binary::scale) return emulate_scale(dst, a, b);
  emulate_64(operation, dst, a, b);
}

void compute_masked(Binary operation, const Vec& dst, const Opmask& mask, const Vec& a, const Source& b) {
  const auto* row = find_row(binary_table, operation, a.type());
  if (row == nullptr || is_logic(operation)) refuse_type("this operation under a condition", a.type());
  row->instruction.vex(dst.generator(), Xbyak::Xmm(dst) | mask, a, b.operand(), 0);
}

void compute(Shift shift, const Vec& dst, const Vec& a, int bits) {
  Generator& g = dst.generator();
  if (bits < 0 || bits >= 8 * bytes_of(a.type())) {
    throw std::logic_error(std::string(name(a.type())) + " lanes can't be shifted by " + std::to_string(bits));
  }
  if (is_too_wide_for_integers(a)) {
    return by_halves(dst, a, a, [&](const Vec& to, const Vec& x, const Vec&) { compute(shift, to, x, bits); });
  }
  if (shift == Shift::right && a.type() == s64) {
    if (g.encodes(Encoding::evex)) return g.vpsraq(dst, a, static_cast<std::uint8_t>(bits));
    return emulate_shift_right_s64(dst, a, bits);
  }
  const auto* row = find_row(shift_table, shift, a.type());
  if (row == nullptr) refuse_type("a shift", a.type());
  if (!g.encodes(Encoding::legacy)) return (g.*row->vex)(dst, a, static_cast<std::uint8_t>(bits));
  copy(dst, a);
  (g.*row->legacy)(dst, bits);
}

void broadcast(const Vec& dst, const Vec& a) {
  Generator& g = dst.generator();
  const int lane_bytes = bytes_of(a.type());
  if (lane_bytes < 4) refuse_type("broadcast", a.type());
  const Vec first = a.resized(16);
  if (dst.bytes() > 16 && g.isa().integer_bytes >= dst.bytes()) {
    if (lane_bytes == 4) return g.vbroadcastss(dst, first);
    return g.vbroadcastsd(as_wide(dst), first);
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
  const Vec low = dst.resized(16);  // Writing the xmm zeroes the upper lanes too.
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
    case Binary::min_or_nan:
    case Binary::min: return is_floating(type) ? number_bits(type, infinity) : ~lowest;
    case Binary::max_or_nan:
    case Binary::max: return is_floating(type) ? number_bits(type, -infinity) : lowest;
    default: throw std::logic_error("only add, mul, min and max have a neutral value");
  }
}

}  // namespace benchjit::emit
