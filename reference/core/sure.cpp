#include "reference/core/sure.hpp"

#include <cstring>

#include "reference/core/vectorised.hpp"

namespace benchjit::reference {
namespace {

// Compares stored values, giving masks. The short floats go by their bits, which is far cheaper than widening them.
template <class Format, class Stored = typename Format::Stored>
struct Order {
  static constexpr bool is_short_float =
      sizeof(Stored) < 4 && !std::is_same_v<Format, S8> && !std::is_same_v<Format, U8>;
  using Bits = std::conditional_t<sizeof(Stored) == 8, std::uint64_t,
                                  std::conditional_t<sizeof(Stored) == 4, std::uint32_t, Stored>>;

  static auto rank(Stored value) {
    if constexpr (is_short_float) {
      using Signed = std::make_signed_t<Stored>;
      const auto size = static_cast<Signed>(value & std::numeric_limits<Signed>::max());
      return static_cast<Signed>(value) < 0 ? static_cast<Signed>(-size) : size;
    } else {
      return value;
    }
  }

  Bits is_nan(Stored value) const {
    if constexpr (is_short_float)
      return mask_of<Bits>(static_cast<Stored>(value << 1) > static_cast<Stored>(largest << 1));
    return mask_of<Bits>(std::isnan(value));
  }

  static Bits is_less(Stored a, Stored b) { return mask_of<Bits>(rank(a) < rank(b)); }
  static Bits differ(Stored a, Stored b) { return mask_of<Bits>(std::bit_cast<Bits>(a) != std::bit_cast<Bits>(b)); }

  Bits largest;  // The greatest value that isn't NaN.
};

bool have_same_bits(const void* a, const void* b, std::size_t count, std::size_t element_bytes) {
  for (std::size_t done = 0; done < count; done += ReadAhead::step) {
    read_ahead.fetch_some();
    const auto rest_of = [&](const void* all) { return static_cast<const std::byte*>(all) + done * element_bytes; };
    if (std::memcmp(rest_of(a), rest_of(b), std::min(ReadAhead::step, count - done) * element_bytes) != 0) return false;
  }
  return true;
}

}  // namespace

bool find_doubts(const Sure& sure, const void* got, std::size_t count, ZeroSigns zero_signs, std::uint8_t* doubts) {
  if (have_same_bits(sure.low, got, count, bytes_of(sure.type))) return false;
  const Number overflow = Number::rounded(sure.type, infinity);
  return with_format(sure.type, [&]<class Format>(Format) {
    using Stored = typename Format::Stored;
    using Bits = typename Order<Format>::Bits;
    // Most strips have no doubts, which is far cheaper to find out than where they are.
    const auto scan = [=](auto doubt_at) {
      return vectorised([=] {
        Bits any = 0;
        for (std::size_t i = 0; i < count; ++i) any |= doubt_at(i);
        if (any == 0) return false;
#pragma omp simd
        for (std::size_t i = 0; i < count; ++i) doubts[i] = doubt_at(i) & 1;
        return true;
      });
    };
    const Order<Format> order{static_cast<Bits>(overflow.is_nan() ? overflow.bits - 1 : overflow.bits)};
    const auto* x = static_cast<const Stored*>(got);
    const auto* low = static_cast<const Stored*>(sure.low);
    const auto* high = static_cast<const Stored*>(sure.high);
    if (sure.form == Form::bits || (sure.form < Form::value && zero_signs == ZeroSigns::differ)) {
      const Stored* other = sure.form == Form::either ? high : low;
      return scan([=, any_nan = mask_of<Bits>(sure.form != Form::bits)](std::size_t i) {
        const auto are_nan = static_cast<Bits>(any_nan & order.is_nan(x[i]) & order.is_nan(low[i]));
        return static_cast<Bits>(order.differ(x[i], low[i]) & order.differ(x[i], other[i]) & ~are_nan);
      });
    }
    return scan([=, top = sure.form == Form::between ? high : low](std::size_t i) {
      const auto is_outside = static_cast<Bits>(order.is_less(x[i], low[i]) | order.is_less(top[i], x[i]));
      const auto must_be_nan = static_cast<Bits>(order.is_nan(low[i]) | order.is_nan(top[i]));
      return static_cast<Bits>((must_be_nan ^ order.is_nan(x[i])) | (is_outside & ~must_be_nan));
    });
  });
}

}  // namespace benchjit::reference
