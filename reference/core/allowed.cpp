#include "reference/core/allowed.hpp"

namespace benchjit::reference {

Allowed Allowed::rounded(Bounded result, Arithmetic round, Type output, Rule rule, Subnormals subnormals) {
  Range range = round(result.range);
  if (rule == Rule::loose && !is_floating(output)) {
    // Libraries differ on what NaN becomes, and oneDNN saturates at the largest f32 that s32 holds.
    range = std::isnan(range.low) ? anything : Range{std::min(range.low, 0x1p31 - 128), range.high};
  }
  if (subnormals == Subnormals::flushed) range = or_flushed(range);
  if (std::isunordered(range.low, range.high)) range = {not_a_number, not_a_number};
  return {result.value, Number::rounded(output, round(result.value)), Number::rounded(output, range.low),
          Number::rounded(output, range.high), result.zero_signs};
}

bool Allowed::is_anything() const {
  return low.bits == Number::rounded(low.type, -infinity).bits && high.bits == Number::rounded(low.type, infinity).bits;
}

bool Allowed::accepts(Number got) const {
  if (got.bits == low.bits || (also_right && got.bits == also_right->bits)) return true;
  if (keeps_nan_bits && zero_signs == ZeroSigns::differ) return false;
  // One end alone is NaN where a type without infinities overflows.
  if (got.is_nan()) return low.is_nan() || high.is_nan() || is_anything();
  if (low.is_nan() && low.bits == high.bits) return false;

  const auto place_of = [&](Number number) {
    const bool is_set_apart = zero_signs == ZeroSigns::differ && is_floating(got.type) && std::signbit(number.value());
    return number.ordinal() - (is_set_apart ? 1 : 0);
  };
  const std::int64_t place = place_of(got);
  const std::int64_t nearest = std::min(std::max(place, place_of(low)), place_of(high));
  return distance_between(place, nearest) <= spare_ulps;
}

}  // namespace benchjit::reference
