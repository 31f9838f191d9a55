// Lane-wise arithmetic and logic: one verb per operation, right on every ISA for every aliasing of its operands.
//
// Each verb has two forms. `sub(dst, a, b)` writes a given register. `sub(a, b)` returns the result, in `a`'s register
// if that is a temporary. The lane type and width are `a`'s. The first form works even when no register is free.
#pragma once

#include <concepts>
#include <cstdint>
#include <utility>

#include "benchjit/emit/generator.hpp"

namespace benchjit::emit {

class Group;

// `min` and `max` give `b` on NaN or equality. `bit_andn` is `~a & b`.
enum class Binary : std::uint8_t { add, sub, mul, div, min, max, bit_and, bit_or, bit_xor, bit_andn };

// The most negative integer is its own `abs` and `neg`.
enum class Unary : std::uint8_t { abs, neg };

// By fewer bits than a lane has. A right shift is arithmetic for signed lanes.
enum class Shift : std::uint8_t { left, right };

void compute(Binary operation, const Vec& dst, const Vec& a, const Source& b);
void compute(Shift shift, const Vec& dst, const Vec& a, int bits);
// The lane type is `dst`'s.
void compute(Unary operation, const Vec& dst, const Source& a);

// a * b + c. Floats round once where the ISA has FMA, and twice elsewhere.
void mul_add(const Vec& dst, const Vec& a, const Source& b, const Source& c);

// The first lane of `a`, of 4 or 8 bytes, in every lane.
void broadcast(const Vec& dst, const Vec& a);

// A register for a result shaped as `operand`: its own, if nothing else will read it.
inline Vec result_for(const Vec& operand) {
  return operand.is_temporary() ? operand : operand.generator().vec(operand.shape());
}

template <class Operation, class Lanes, class... Rest>
// NOLINTNEXTLINE(performance-unnecessary-value-param): shows a temporary
Lanes result_of(Operation operation, Lanes a, const Rest&... rest) {
  Lanes dst = result_for(a);
  compute(operation, dst, a, rest...);
  return dst;
}

// The templates are for groups of registers (group.hpp).
template <class Operation, class Second>
struct Verb {
  Operation operation;

  void operator()(const Vec& dst, const Vec& a, const Second& b) const { compute(operation, dst, a, b); }
  Vec operator()(Vec a, const Second& b) const { return result_of(operation, std::move(a), b); }

  template <std::same_as<Group> Wide, class Operand>
  void operator()(const Wide& dst, const Wide& a, const Operand& b) const {
    compute(operation, dst, a, b);
  }
  template <std::same_as<Group> Wide, class Operand>
  Wide operator()(Wide a, const Operand& b) const {
    return result_of(operation, std::move(a), b);
  }
};

struct UnaryVerb {
  Unary operation;

  template <class Lanes, class Operand>
  void operator()(const Lanes& dst, const Operand& a) const {
    compute(operation, dst, a);
  }
  template <class Lanes>
  Lanes operator()(Lanes a) const {
    return result_of(operation, std::move(a));
  }
};

inline constexpr Verb<Binary, Source> add{Binary::add}, sub{Binary::sub}, mul{Binary::mul}, div{Binary::div},
    min{Binary::min}, max{Binary::max}, bit_and{Binary::bit_and}, bit_or{Binary::bit_or}, bit_xor{Binary::bit_xor},
    bit_andn{Binary::bit_andn};
inline constexpr Verb<Shift, int> shift_left{Shift::left}, shift_right{Shift::right};
inline constexpr UnaryVerb abs{Unary::abs}, neg{Unary::neg};

void copy(const Vec& dst, const Source& from);
void clear(const Vec& dst);
Vec zeros(Generator& generator, VecShape shape);

// `source` itself if it is a register.
Vec in_register(Generator& generator, VecShape shape, const Source& source);

// A constant shaped as `like`, with `bits` in every lane.
Source splat_bits(const Vec& like, std::uint64_t bits);
// The same with a number.
Source splat(const Vec& like, double value);

// A number as a lane of f32, f64 or an integer type holds it.
std::uint64_t number_bits(DataType type, double value);
// The value that changes nothing as an operand of `add`, `mul`, `min` or `max`, for the same types.
std::uint64_t neutral_bits(Binary operation, DataType type);

}  // namespace benchjit::emit
