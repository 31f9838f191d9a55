#include "reference/core/numbers.hpp"

#include <cstring>

#include "reference/core/vectorised.hpp"

namespace benchjit::reference {
namespace {

// An inexact result has its last bit set, so rounding it to a shorter format is the same as rounding `value` to that.
float rounded_to_odd(double value) {
  const auto nearest = static_cast<float>(value);
  const std::uint32_t too_far = std::fabs(static_cast<double>(nearest)) > std::fabs(value) ? 1 : 0;
  const std::uint32_t inexact = static_cast<double>(nearest) != value ? 1 : 0;
  return std::bit_cast<float>((std::bit_cast<std::uint32_t>(nearest) - too_far) | inexact);
}

template <class Format>
typename Format::Stored round_from_double(double value) {
  using Wide = typename Format::Wide;
  if constexpr (std::is_integral_v<Wide>) {
    using Limits = std::numeric_limits<Wide>;
    // The largest 64-bit integers are no doubles: this one is the power of two just past them.
    if (value >= static_cast<double>(Limits::max())) return Limits::max();
    if (std::isnan(value)) return 0;
    return static_cast<Wide>(std::nearbyint(std::max(value, static_cast<double>(Limits::min()))));
  } else if constexpr (sizeof(typename Format::Stored) < sizeof(float)) {
    return Format::narrow(rounded_to_odd(value));
  } else {
    return Format::narrow(static_cast<Wide>(value));
  }
}

template <class Bits>
bool same_floats(const void* left, const void* right, std::size_t count, Bits largest, ZeroSigns zero_signs) {
  // Two values of different bits are still the same if both their sizes are outside this range.
  const Bits least = zero_signs == ZeroSigns::equal ? 1 : 0;
  return vectorised([=, a = static_cast<const Bits*>(left), b = static_cast<const Bits*>(right)] {
    constexpr Bits size_mask = std::numeric_limits<Bits>::max() >> 1;
    Bits differences = 0;
    for (std::size_t i = 0; i < count; ++i) {
      const Bits size_a = a[i] & size_mask;
      const Bits size_b = b[i] & size_mask;
      const Bits unless_nan = std::min(size_a, size_b) > largest ? Bits{0} : static_cast<Bits>(a[i] ^ b[i]);
      differences |= std::max(size_a, size_b) < least ? Bits{0} : unless_nan;
    }
    return differences == 0;
  });
}

}  // namespace

Number Number::load(Type type, const void* elements, std::size_t index) {
  Number number{type, 0};
  with_format(type, [&]<class Format>(Format) {
    std::memcpy(&number.bits, static_cast<const typename Format::Stored*>(elements) + index,
                sizeof(typename Format::Stored));
  });
  return number;
}

Number Number::rounded(Type type, double value) {
  return with_format(type, [&]<class Format>(Format) {
    const auto stored = round_from_double<Format>(value);
    return load(type, &stored, 0);
  });
}

void Number::store(void* elements, std::size_t index) const {
  with_format(type, [&]<class Format>(Format) {
    std::memcpy(static_cast<typename Format::Stored*>(elements) + index, &bits, sizeof(typename Format::Stored));
  });
}

double Number::value() const {
  return with_format(type, [&]<class Format>(Format) {
    typename Format::Stored stored{};
    std::memcpy(&stored, &bits, sizeof stored);
    return static_cast<double>(Format::widen(stored));
  });
}

std::int64_t Number::ordinal() const {
  if (bytes_of(type) < 8 && !is_floating(type)) return static_cast<std::int64_t>(value());
  if (!is_floating(type)) return static_cast<std::int64_t>(bits);
  const std::uint64_t sign = std::uint64_t{1} << (8 * bytes_of(type) - 1);
  const auto size = static_cast<std::int64_t>(bits & (sign - 1));
  return (bits & sign) != 0 ? -size : size;
}

void round_all(const double* values, std::size_t count, Type type, void* rounded) {
  with_format(type, [&]<class Format>(Format) {
    vectorised([=, out = static_cast<typename Format::Stored*>(rounded)] {
      for (std::size_t i = 0; i < count; ++i) out[i] = round_from_double<Format>(values[i]);
    });
  });
}

bool same_values(Type type, const void* left, const void* right, std::size_t count, ZeroSigns zero_signs) {
  if (count == 0 || std::memcmp(left, right, count * bytes_of(type)) == 0) return true;
  switch (type) {
    case Type::f64: return same_floats<std::uint64_t>(left, right, count, 0x7ff0000000000000, zero_signs);
    case Type::f32: return same_floats<std::uint32_t>(left, right, count, 0x7f800000, zero_signs);
    case Type::bf16: return same_floats<std::uint16_t>(left, right, count, 0x7f80, zero_signs);
    case Type::f16: return same_floats<std::uint16_t>(left, right, count, 0x7c00, zero_signs);
    case Type::f8_e5m2: return same_floats<std::uint8_t>(left, right, count, 0x7c, zero_signs);
    case Type::f8_e4m3: return same_floats<std::uint8_t>(left, right, count, 0x7e, zero_signs);
    default: return false;
  }
}

}  // namespace benchjit::reference
