// Lane-wise arithmetic and logic. Each operation has a verb: a function, such as `add`, that emits the right
// instructions for the generator's ISA. Any of a verb's operands may be the same register.
//
// Each verb has two forms. `sub(dst, a, b)` writes a given register, and works even when no register is free. `sub(a,
// b)` returns the result, and reuses `a`'s register if `a` is a temporary, which means that no other handle names it.
// Both take the lane type and width from `a`.
#pragma once

#include <concepts>
#include <cstdint>
#include <utility>

#include "benchjit/emit/generator.hpp"

namespace benchjit::emit {

class Group;

enum class Binary : std::uint8_t {
  add,
  sub,
  mul,
  div,
  min,  // These two give `b` on NaN or equality.
  max,
  bit_and,
  bit_or,
  bit_xor,
  bit_andn,    // ~a & b
  min_or_nan,  // These two give NaN if either operand is one.
  max_or_nan,
  add_saturated,  // These two are for s8 and u8.
  sub_saturated,
  scale,  // a * 2^floor(b), rounded once, for finite b.
};

enum class Unary : std::uint8_t {
  abs,  // The most negative integer is its own `abs` and `neg`.
  neg,
  sqrt,
  round,  // To nearest even.
  floor,
  ceil,
  truncate,
  reciprocal_estimate,  // Of f32, within 1.5 * 2^-12. Subnormal operands and results may count as zero.
  to_integer,           // f32 to s32, to nearest even. NaN, and what is out of range, give the most negative integer.
  to_float,             // s32 to f32.
};

// a * b + c, a * b - c, c - a * b and -(a * b) - c. Floats round once where the ISA has FMA, and twice elsewhere.
enum class Fused : std::uint8_t { mul_add, mul_sub, neg_mul_add, neg_mul_sub };

// The count must be less than a lane's bits. A right shift is arithmetic for signed lanes.
enum class Shift : std::uint8_t { left, right };

void compute(Binary operation, const Vec& dst, const Vec& a, const Source& b);
void compute(Shift shift, const Vec& dst, const Vec& a, int bits);
// The lane type is taken from `dst`, except by to_integer and to_float, whose types are fixed.
void compute(Unary operation, const Vec& dst, const Source& a);
void compute(Fused operation, const Vec& dst, const Vec& a, const Source& b, const Source& c);

constexpr DataType result_type(Unary operation, DataType operand) {
  if (operation == Unary::to_integer) return DataType::s32;
  return operation == Unary::to_float ? DataType::f32 : operand;
}

// The first lane of `a`, of 4 or 8 bytes, in every lane.
void broadcast(const Vec& dst, const Vec& a);

// A register for a result with the shape of `operand`: the operand's own if it is a temporary, else a new one.
inline Vec result_for(const Vec& operand) {
  return operand.is_temporary() ? operand : operand.generator().vec(operand.shape());
}

template <class Operation, class... Rest>
// NOLINTNEXTLINE(performance-unnecessary-value-param): by value, so that a named register never counts as a temporary
Vec result_of(Operation operation, Vec a, const Rest&... rest) {
  Vec dst = result_for(a);
  compute(operation, dst, a, rest...);
  return dst;
}

// The templates in the verbs below are their forms for groups of registers. They call the overloads in group.hpp.
template <class... Operands>
concept HasGroup = (std::same_as<Operands, Group> || ...);

template <class Operation, class Second>
struct Verb {
  Operation operation;

  void operator()(const Vec& dst, const Vec& a, const Second& b) const { compute(operation, dst, a, b); }
  Vec operator()(Vec a, const Second& b) const { return result_of(operation, std::move(a), b); }

  template <HasGroup Wide, class B>
  void operator()(const Wide& dst, const Wide& a, const B& b) const {
    compute(operation, dst, a, b);
  }
  template <class A, class B>
  auto operator()(A a, B b) const requires HasGroup<A, B> {
    return group_result(operation, std::move(a), std::move(b));
  }
};

struct UnaryVerb {
  Unary operation;

  template <class Lanes, class Operand>
  void operator()(const Lanes& dst, const Operand& a) const {
    compute(operation, dst, a);
  }
  Vec operator()(Vec a) const {
    const DataType type = result_type(operation, a.type());
    return result_of(operation, std::move(a)).as(type);
  }
  template <HasGroup Wide>
  Wide operator()(Wide a) const {
    return group_result(operation, std::move(a));
  }
};

struct FusedVerb {
  Fused operation;

  void operator()(const Vec& dst, const Vec& a, const Source& b, const Source& c) const {
    compute(operation, dst, a, b, c);
  }
  Vec operator()(Vec a, const Source& b, const Source& c) const { return result_of(operation, std::move(a), b, c); }

  template <HasGroup Wide, class B, class C>
  void operator()(const Wide& dst, const Wide& a, const B& b, const C& c) const {
    compute(operation, dst, a, b, c);
  }
  template <class A, class B, class C>
  auto operator()(A a, B b, C c) const requires HasGroup<A, B> {
    return group_result(operation, std::move(a), std::move(b), std::move(c));
  }
};

inline constexpr Verb<Binary, Source> add{Binary::add}, sub{Binary::sub}, mul{Binary::mul}, div{Binary::div},
    min{Binary::min}, max{Binary::max}, bit_and{Binary::bit_and}, bit_or{Binary::bit_or}, bit_xor{Binary::bit_xor},
    bit_andn{Binary::bit_andn}, min_or_nan{Binary::min_or_nan}, max_or_nan{Binary::max_or_nan},
    add_saturated{Binary::add_saturated}, sub_saturated{Binary::sub_saturated}, scale{Binary::scale};
inline constexpr Verb<Shift, int> shift_left{Shift::left}, shift_right{Shift::right};
inline constexpr UnaryVerb abs{Unary::abs}, neg{Unary::neg}, sqrt{Unary::sqrt}, round{Unary::round},
    floor{Unary::floor}, ceil{Unary::ceil}, truncate{Unary::truncate}, reciprocal_estimate{Unary::reciprocal_estimate},
    to_integer{Unary::to_integer}, to_float{Unary::to_float};
inline constexpr FusedVerb mul_add{Fused::mul_add}, mul_sub{Fused::mul_sub}, neg_mul_add{Fused::neg_mul_add},
    neg_mul_sub{Fused::neg_mul_sub};

void copy(const Vec& dst, const Source& from);
void clear(const Vec& dst);
Vec zeros(Generator& generator, VecShape shape);

// Returns `source` if it is a register, and otherwise loads it into a new one.
Vec in_register(Generator& generator, VecShape shape, const Source& source);

// A constant with the shape of `like`, and `bits` in every lane.
Source splat_bits(const Vec& like, std::uint64_t bits);
// The same with a number.
Source splat(const Vec& like, double value);

// The bits of `value` in a lane of this type: f32, f64 or an integer type.
std::uint64_t number_bits(DataType type, double value);
// The bits of the identity of `add`, `mul`, a minimum or a maximum, in a lane of this type.
std::uint64_t neutral_bits(Binary operation, DataType type);

}  // namespace benchjit::emit
