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

template <class Format, class Real>
typename Format::Stored rounded_to(Real value) {
  using Wide = typename Format::Wide;
  if constexpr (std::is_same_v<Wide, Real>) {
    return Format::narrow(value);
  } else if constexpr (std::is_integral_v<Wide>) {
    using Limits = std::numeric_limits<Wide>;
    // The largest 64-bit integers are no doubles: this one is the power of two just past them.
    if (value >= static_cast<double>(Limits::max())) return Limits::max();
    if (std::isnan(value)) return 0;
    return static_cast<Wide>(std::nearbyint(std::max<double>(value, static_cast<double>(Limits::min()))));
  } else if constexpr (sizeof(typename Format::Stored) < sizeof(float)) {
    return Format::narrow(rounded_to_odd(value));
  } else {
    return Format::narrow(static_cast<Wide>(value));
  }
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
    const auto stored = rounded_to<Format>(value);
    Number number{type, 0};
    std::memcpy(&number.bits, &stored, sizeof stored);
    return number;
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

template <class Real>
void round_all(const Real* values, std::size_t count, Type type, void* rounded) {
  with_format(type, [&]<class Format>(Format) {
    for_each_lane(count, [=, out = static_cast<typename Format::Stored*>(rounded)](std::size_t i) {
      out[i] = rounded_to<Format>(values[i]);
    });
  });
}

template <class Real>
void widen_all(Type type, const void* stored, std::size_t count, Real* values) {
  with_format(type, [&]<class Format>(Format) {
    for_each_lane(count, [=, in = static_cast<const typename Format::Stored*>(stored)](std::size_t i) {
      values[i] = static_cast<Real>(Format::widen(in[i]));
    });
  });
}

template void round_all(const float*, std::size_t, Type, void*);
template void round_all(const double*, std::size_t, Type, void*);
template void widen_all(Type, const void*, std::size_t, float*);
template void widen_all(Type, const void*, std::size_t, double*);

double smallest_normal(Type type) {
  if (!is_floating(type)) return 0;
  // Doubling adds one to the exponent's field.
  return Number{type, Number::rounded(type, 2).bits - Number::rounded(type, 1).bits}.value();
}

}  // namespace benchjit::reference
