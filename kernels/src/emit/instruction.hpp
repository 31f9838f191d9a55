// Emits an instruction in the form that the ISA has: SSE's, which overwrites its first operand, or the three-operand
// one. It also declares the emulations of instructions that an ISA lacks.
#pragma once

#include <cstdint>
#include <functional>

#include "benchjit/emit/conditions.hpp"
#include "benchjit/emit/operations.hpp"

namespace benchjit::emit {

enum class Order : std::uint8_t { matters, commutes };

// `immediate` is ignored by an instruction without one.
struct Instruction {
  void (*legacy)(Generator&, const Xbyak::Xmm& dst, const Xbyak::Operand& b, std::uint8_t immediate);
  void (*vex)(Generator&, const Xbyak::Xmm& dst, const Xbyak::Xmm& a, const Xbyak::Operand& b, std::uint8_t immediate);
  Order order;
};

// Xbyak's mnemonics are overloaded members with differing signatures, so only a macro can name a pair of them.
#define BENCHJIT_FORMS(name, order, ...)                                                                   \
  Instruction {                                                                                            \
    [](auto& g, auto& d, auto& b, [[maybe_unused]] auto i) { g.name(d, __VA_ARGS__); },                    \
        [](auto& g, auto& d, auto& a, auto& b, [[maybe_unused]] auto i) { g.v##name(d, a, __VA_ARGS__); }, \
        Order::order                                                                                       \
  }
#define BENCHJIT_INSTRUCTION(name, order) BENCHJIT_FORMS(name, order, b)
#define BENCHJIT_INSTRUCTION_WITH_IMMEDIATE(name) BENCHJIT_FORMS(name, matters, b, i)

// For an instruction whose two forms take the same operands.
#define BENCHJIT_EITHER_FORM(g, name, ...) \
  ((g).encodes(Encoding::legacy) ? (g).name(__VA_ARGS__) : (g).v##name(__VA_ARGS__))

// dst = a op b, for any aliasing and any alignment.
void apply(const Instruction& instruction, const Vec& dst, const Vec& a, const Source& b, std::uint8_t immediate = 0);

// NOLINTNEXTLINE(performance-unnecessary-value-param): by value, so that a temporary's register can be reused
inline Vec applied(const Instruction& instruction, Vec a, const Source& b, std::uint8_t immediate = 0) {
  Vec dst = result_for(a);
  apply(instruction, dst, a, b, immediate);
  return dst;
}

// A constant that stays in memory. A verb that takes scratch registers needs this, since it may borrow the register
// that holds a constant.
inline Source in_memory(const Vec& like, const VecImage& image) {
  return {like.generator().constants().address(image), Alignment::vector};
}

// AVX has no integer instructions for its 32-byte registers.
inline bool is_too_wide_for_integers(const Vec& vec) { return vec.bytes() > vec.generator().isa().integer_bytes; }

// Applies `verb` to each 16-byte half of such a register. The halves have `a`'s lane type, and may alias as the
// operands do.
void by_halves(const Vec& dst, const Vec& a, const Source& b,
               const std::function<void(const Vec& dst, const Vec& a, const Vec& b)>& verb);

// Xbyak's type for "ymm or zmm".
inline Xbyak::Ymm as_wide(const Vec& vec) { return Xbyak::Ymm(vec.getIdx(), vec.getKind(), 8 * vec.bytes()); }

constexpr std::uint64_t sign_bit(DataType type) { return std::uint64_t{1} << (8 * bytes_of(type) - 1); }

[[noreturn]] void refuse_type(const char* verb, DataType type);

// These two are for the ISAs that have opmasks.
void compare(Comparison comparison, const Opmask& dst, const Vec& a, const Source& b);

// The lanes of `dst` outside the mask stay as they are.
void compute_masked(Binary operation, const Vec& dst, const Opmask& mask, const Vec& a, const Source& b);

// Each emulation is exact, and its operands may be the same register. This one is for `mul`, `min` and `max` of 64-bit
// lanes.
void emulate_64(Binary operation, const Vec& dst, const Vec& a, const Source& b);
void emulate_abs_s64(const Vec& dst, const Vec& a);
void emulate_shift_right_s64(const Vec& dst, const Vec& a, int bits);

void emulate_scale(const Vec& dst, const Vec& a, const Source& b);

// All ones where a > b.
void emulate_greater_s64(const Vec& dst, const Vec& a, const Vec& b);

}  // namespace benchjit::emit
