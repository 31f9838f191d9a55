// Number formats: how each is stored, widened for arithmetic, and rounded back.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <type_traits>

namespace benchjit::reference {

enum class Type : std::uint8_t { f32, bf16, f16, s32, s8, u8, f64, s64, f8_e5m2, f8_e4m3, u32, u64 };

template <class Real>
inline constexpr Type type_of = std::is_same_v<Real, float> ? Type::f32 : Type::f64;

// A format has a `Stored` type, a `Wide` type that holds every value exactly and that products are made in, and
// `narrow`, which rounds to nearest even.
template <class Native>
struct NativeFormat {
  using Stored = Native;
  using Wide = Native;
  static Wide widen(Stored value) { return value; }
  static Stored narrow(Wide value) { return value; }
};

// Narrowing saturates, and turns NaN into zero.
template <class Integer, class Real>
struct IntegerFormat {
  using Stored = Integer;
  using Wide = Real;
  static Wide widen(Stored value) { return static_cast<Wide>(value); }
  static Stored narrow(Wide value) {
    constexpr auto lowest = static_cast<Wide>(std::numeric_limits<Stored>::min());
    constexpr auto highest = static_cast<Wide>(std::numeric_limits<Stored>::max());
    const Wide number = std::isnan(value) ? 0 : value;
    const Wide raised = number < lowest ? lowest : number;
    return static_cast<Stored>(std::nearbyint(raised > highest ? highest : raised));
  }
};

struct BF16 {
  using Stored = std::uint16_t;
  using Wide = float;
  static float widen(Stored bits) { return std::bit_cast<float>(std::uint32_t{bits} << 16); }
  static Stored narrow(float value) {
    const auto bits = std::bit_cast<std::uint32_t>(value);
    const std::uint32_t rounded = bits + 0x7fff + (bits >> 16 & 1);
    return static_cast<Stored>((std::isnan(value) ? bits | 0x400000 : rounded) >> 16);
  }
};

struct F16 {
  using Stored = std::uint16_t;
  using Wide = float;

  static float widen(Stored stored) {
    const std::uint32_t bits = stored;
    const std::uint32_t size = bits & 0x7fff;
    const auto subnormal = std::bit_cast<std::uint32_t>(static_cast<float>(static_cast<int>(size)) * 0x1p-24F);
    const std::uint32_t larger = (size << 13) + (size >= infinity ? 2 * rebias : rebias);
    return std::bit_cast<float>((bits & 0x8000) << 16 | (size < smallest_normal ? subnormal : larger));
  }

  static Stored narrow(float value) {
    const auto bits = std::bit_cast<std::uint32_t>(value);
    const std::uint32_t size = bits & 0x7fffffff;
    // Floats between 0.5 and 1 are 2^-24 apart, as f16 subnormals are, so this addition does their rounding.
    const std::uint32_t subnormal = std::bit_cast<std::uint32_t>(std::fabs(value) + 0.5F) - 0x3f000000;
    const std::uint32_t normal = (size - rebias + 0xfff + (size >> 13 & 1)) >> 13;
    const std::uint32_t number = std::fabs(value) < 0x1p-14F ? subnormal : normal > infinity ? infinity : normal;
    return static_cast<Stored>((bits >> 16 & 0x8000) | (std::isnan(value) ? quiet_nan : number));
  }

 private:
  static constexpr std::uint32_t rebias = (127 - 15) << 23;
  static constexpr std::uint32_t smallest_normal = 0x0400;
  static constexpr std::uint32_t infinity = 0x7c00;
  static constexpr std::uint32_t quiet_nan = 0x7e00;
};

// The 8-bit floats round as oneDNN's do: to f16, and from there to nearest even again.
struct F8E5M2 {
  using Stored = std::uint8_t;
  using Wide = float;
  static float widen(Stored bits) { return F16::widen(static_cast<std::uint16_t>(bits << 8)); }
  static Stored narrow(float value) {
    const std::uint32_t half = F16::narrow(value);
    return static_cast<Stored>((half + 0x7f + (half >> 8 & 1)) >> 8);
  }
};

// It has no infinity: what overflows becomes NaN.
struct F8E4M3 {
  using Stored = std::uint8_t;
  using Wide = float;

  // Moved into an f16's fields, the bits read as the value over 2^8, subnormals included.
  static float widen(Stored stored) {
    const std::uint32_t bits = stored;
    const float value = F16::widen(static_cast<std::uint16_t>((bits & 0x80) << 8 | (bits & nan) << 7)) * 0x1p8F;
    return (bits & nan) == nan ? std::numeric_limits<float>::quiet_NaN() : value;
  }

  static Stored narrow(float value) {
    const std::uint32_t half = F16::narrow(value);
    const std::uint32_t size = half & 0x7fff;
    // Floats from 2^14 are 2^-9 apart, as this type's subnormals are, so this addition does their rounding.
    const std::uint32_t subnormal =
        std::bit_cast<std::uint32_t>(F16::widen(static_cast<std::uint16_t>(size)) + 0x1p14F) - 0x46800000;
    const std::uint32_t normal = (size - rebias + 0x3f + (size >> 7 & 1)) >> 7;
    return static_cast<Stored>((half >> 8 & 0x80) | (size < rebias + 0x400 ? subnormal : std::min(normal, +nan)));
  }

 private:
  static constexpr std::uint32_t rebias = (15 - 7) << 10;
  static constexpr std::uint32_t nan = 0x7f;
};

using F32 = NativeFormat<float>;
using F64 = NativeFormat<double>;
using S64 = NativeFormat<std::int64_t>;
using U64 = NativeFormat<std::uint64_t>;
using S32 = IntegerFormat<std::int32_t, double>;
using U32 = IntegerFormat<std::uint32_t, double>;
using S8 = IntegerFormat<std::int8_t, float>;
using U8 = IntegerFormat<std::uint8_t, float>;

// Calls `action` with a value of the type's format.
template <class Action>
auto with_format(Type type, const Action& action) {
  switch (type) {
    case Type::f32: return action(F32{});
    case Type::bf16: return action(BF16{});
    case Type::f16: return action(F16{});
    case Type::s32: return action(S32{});
    case Type::s8: return action(S8{});
    case Type::u8: return action(U8{});
    case Type::f64: return action(F64{});
    case Type::s64: return action(S64{});
    case Type::f8_e5m2: return action(F8E5M2{});
    case Type::f8_e4m3: return action(F8E4M3{});
    case Type::u32: return action(U32{});
    case Type::u64: break;
  }
  return action(U64{});
}

inline std::size_t bytes_of(Type type) {
  return with_format(type, []<class Format>(Format) { return sizeof(typename Format::Stored); });
}

constexpr bool is_floating(Type type) {
  return type == Type::f32 || type == Type::bf16 || type == Type::f16 || type == Type::f64 || type == Type::f8_e5m2 ||
         type == Type::f8_e4m3;
}

// One element of any type, for code that isn't in a hurry.
struct Number {
  Type type;
  std::uint64_t bits;  // Zero above the type's size.

  static Number load(Type type, const void* elements, std::size_t index);

  // Rounds once, to nearest even. An integer type saturates, and turns NaN into zero.
  static Number rounded(Type type, double value);

  void store(void* elements, std::size_t index) const;

  // Exact, except for 64-bit integers.
  double value() const;

  bool is_nan() const { return std::isnan(value()); }

  // Counts representable values from zero, so neighbours differ by one and both zeros are 0. Not for NaN or u64.
  std::int64_t ordinal() const;
};

// The distance between two ordinals, without overflow.
inline std::uint64_t distance_between(std::int64_t a, std::int64_t b) {
  return static_cast<std::uint64_t>(std::max(a, b)) - static_cast<std::uint64_t>(std::min(a, b));
}

// These two convert whole arrays. `Real` is float or double. A NaN stays a NaN, but its other bits may change.
template <class Real>
void round_all(const Real* values, std::size_t count, Type type, void* rounded);
template <class Real>
void widen_all(Type type, const void* stored, std::size_t count, Real* values);

// The least size of a normal number. 0 for an integer type.
double smallest_normal(Type type);

}  // namespace benchjit::reference
