// Rounding to s32, s8 and u8.
#include <algorithm>
#include <limits>

#include "emit/narrowing.hpp"

namespace benchjit::emit {
namespace {

// A conversion out of range gives the most negative integer, which is right below the range but not above.
Vec f32_to_s32(Vec value, DataType stored, Values values) {
  if (values == Values::in_range || (values == Values::bounded_products && stored != DataType::s32)) {
    return to_integer(std::move(value));
  }
  if (stored != DataType::s32) return to_integer(at_most(255, std::move(value)));
  const Condition too_large = compare(Comparison::not_less, value, splat(value, 0x1p31));
  Vec converted = to_integer(std::move(value));
  const Source one = splat(converted, 1);
  if (const auto* all_ones = std::get_if<Vec>(&too_large)) return bit_xor(std::move(converted), *all_ones);
  return compute_where(too_large, Binary::sub, std::move(converted), one);
}

Vec f64_to_s32(Vec value, Values values) {
  if (values != Values::in_range) {
    value = at_most(std::numeric_limits<std::int32_t>::max(), std::move(value));
  }
  Vec result = result_for(value).as({DataType::s32, std::max(16, value.bytes() / 2)});
  BENCHJIT_EITHER_FORM(value.generator(), cvtpd2dq, result, value);
  return result;
}

}  // namespace

Vec to_integers(Parts parts, DataType stored, Values values) {
  if (parts[0].type() == DataType::s32) return packed_bytes(std::move(parts), stored);
  // NaN converts to the most negative integer, which for u8 is as good as 0.
  if ((values == Values::any || values == Values::flushable) && stored != DataType::u8) {
    replace_nans(parts, 0);
  }
  if (parts[0].type() == DataType::f64) {
    const int live_bytes = parts[0].bytes() / 2;
    for (Vec& part : parts) part = f64_to_s32(std::move(part), values);
    parts = joined_pairs(std::move(parts), live_bytes);
  } else {
    for (Vec& part : parts) part = f32_to_s32(std::move(part), stored, values);
  }
  return stored == DataType::s32 ? std::move(parts[0]) : packed_bytes(std::move(parts), stored);
}

}  // namespace benchjit::emit
