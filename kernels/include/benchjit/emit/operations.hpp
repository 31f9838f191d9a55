// Lane-wise arithmetic and logic: one verb per operation, right on every ISA for every aliasing of its operands.
//
// Each verb has two forms. `sub(dst, a, b)` writes a given register. `sub(a, b)` returns the result, in `a`'s register
// if that is a temporary. The lane type and width are `a`'s.
#pragma once

#include <cstdint>

#include "benchjit/emit/generator.hpp"

namespace benchjit::emit {

// `min` and `max` give `b` on NaN or equality. `bit_andn` is `~a & b`.
enum class Binary : std::uint8_t { add, sub, mul, div, min, max, bit_and, bit_or, bit_xor, bit_andn };

// A right shift is arithmetic for signed lanes.
enum class Shift : std::uint8_t { left, right };

void compute(Binary operation, const Vec& dst, const Vec& a, const Source& b);
void compute(Shift shift, const Vec& dst, const Vec& a, int bits);

// A register for a result shaped as `operand`: its own, if nothing else will read it.
inline Vec result_for(const Vec& operand) {
  return operand.is_temporary() ? operand : operand.generator().vec(operand.shape());
}

template <class Operation, class Second>
struct Verb {
  Operation operation;

  void operator()(const Vec& dst, const Vec& a, const Second& b) const { compute(operation, dst, a, b); }
  Vec operator()(Vec a, const Second& b) const {  // NOLINT(performance-unnecessary-value-param): shows a temporary
    Vec dst = result_for(a);
    compute(operation, dst, a, b);
    return dst;
  }
};

inline constexpr Verb<Binary, Source> add{Binary::add}, sub{Binary::sub}, mul{Binary::mul}, div{Binary::div},
    min{Binary::min}, max{Binary::max}, bit_and{Binary::bit_and}, bit_or{Binary::bit_or}, bit_xor{Binary::bit_xor},
    bit_andn{Binary::bit_andn};
inline constexpr Verb<Shift, int> shift_left{Shift::left}, shift_right{Shift::right};

void copy(const Vec& dst, const Source& from);
void clear(const Vec& dst);
Vec zeros(Generator& generator, VecShape shape);

// `source` itself if it is a register.
Vec in_register(Generator& generator, VecShape shape, const Source& source);

// A constant shaped as `like`, with `bits` in every lane.
Source splat_bits(const Vec& like, std::uint64_t bits);
// The same with a number, for f32 and f64 lanes.
Source splat(const Vec& like, double value);

}  // namespace benchjit::emit
