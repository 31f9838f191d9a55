#include "reference/core/numbers.hpp"

#include <immintrin.h>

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

// The compiler makes a dozen instructions of what F16C does in one. These two convert whole blocks, and return how many
// elements that came to. Every CPU with AVX2 has F16C.
constexpr std::size_t f16c_lanes = 8;
constexpr std::size_t f16c_block = 8 * f16c_lanes;

[[gnu::target("f16c")]] std::size_t round_by_f16c(const float* values, std::size_t count, void* rounded) {
  std::size_t done = 0;
  for (; done + f16c_block <= count; done += f16c_block) {
    if (done % ReadAhead::step == 0) read_ahead.fetch_some();
    auto* const to = static_cast<__m128i*>(rounded) + done / f16c_lanes;
    for (std::size_t i = 0; i < f16c_block / f16c_lanes; ++i)
      _mm_storeu_si128(to + i,
                       _mm256_cvtps_ph(_mm256_loadu_ps(values + done + i * f16c_lanes), _MM_FROUND_TO_NEAREST_INT));
  }
  return done;
}

[[gnu::target("f16c")]] std::size_t widen_by_f16c(const void* stored, std::size_t count, float* values) {
  std::size_t done = 0;
  for (; done + f16c_block <= count; done += f16c_block) {
    if (done % ReadAhead::step == 0) read_ahead.fetch_some();
    const auto* const from = static_cast<const __m128i*>(stored) + done / f16c_lanes;
    for (std::size_t i = 0; i < f16c_block / f16c_lanes; ++i)
      _mm256_storeu_ps(values + done + i * f16c_lanes, _mm256_cvtph_ps(_mm_loadu_si128(from + i)));
  }
  return done;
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
  std::size_t done = 0;
  if constexpr (std::is_same_v<Real, float>) {
    if (type == Type::f16 && has_avx2()) done = round_by_f16c(values, count, rounded);
  }
  with_format(type, [&]<class Format>(Format) {
    auto* const out = static_cast<typename Format::Stored*>(rounded) + done;
    for_each_lane(count - done, [out, in = values + done](std::size_t i) { out[i] = rounded_to<Format>(in[i]); });
  });
}

template <class Real>
void widen_all(Type type, const void* stored, std::size_t count, Real* values) {
  std::size_t done = 0;
  if constexpr (std::is_same_v<Real, float>) {
    if (type == Type::f16 && has_avx2()) done = widen_by_f16c(stored, count, values);
  }
  with_format(type, [&]<class Format>(Format) {
    const auto* const in = static_cast<const typename Format::Stored*>(stored) + done;
    for_each_lane(count - done,
                  [in, out = values + done](std::size_t i) { out[i] = static_cast<Real>(Format::widen(in[i])); });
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
