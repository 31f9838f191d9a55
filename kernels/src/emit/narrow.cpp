// Rounding f32 and f64 lanes to the stored type.
#include <algorithm>
#include <bit>
#include <iterator>
#include <limits>
#include <stdexcept>

#include "benchjit/emit/memory.hpp"
#include "benchjit/emit/shuffles.hpp"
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

// From lanes of f32, f64 or s32, to s32, s8 or u8.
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

// Keeps 14 bits, and sets the last if any after it was set. An f32 holds that exactly wherever a narrower type
// doesn't round it to zero, and rounding it again gives what one rounding would have.
Vec rounded_to_odd(Vec value) {
  constexpr std::uint64_t dropped = (std::uint64_t{1} << 39) - 1;
  const Source low_bits = splat_bits(value, dropped);
  Vec sticky = add(bit_and(value, low_bits).as(DataType::u64), low_bits);
  const Source high_bits = splat_bits(value, ~dropped);
  return bit_and(bit_or(std::move(value), sticky), high_bits);
}

Vec rounded(Parts parts, DataType stored, Values values) {
  if (!is_floating(stored)) return to_integers(std::move(parts), stored, values);
  if (parts[0].type() == DataType::f64) {
    const int live_bytes = parts[0].bytes() / 2;
    for (Vec& part : parts) part = to_f32(stored == DataType::f32 ? std::move(part) : rounded_to_odd(std::move(part)));
    parts = joined_pairs(std::move(parts), live_bytes);
  }
  switch (stored) {
    case DataType::f32: return std::move(parts[0]);
    case DataType::bf16: return to_bf16(std::move(parts), values);
    case DataType::f16: return to_f16(std::move(parts));
    default: return to_f8(std::move(parts), stored);
  }
}

}  // namespace

// NOLINTNEXTLINE(performance-unnecessary-value-param): shows a temporary
Vec to_f32(Vec doubles) {
  Vec result = result_for(doubles).as({DataType::f32, std::max(16, doubles.bytes() / 2)});
  BENCHJIT_EITHER_FORM(result.generator(), cvtpd2ps, result, doubles);
  return result;
}

Vec narrow(std::vector<Vec> parts, DataType stored, Values values) {
  if (parts[0].type() == stored) return std::move(parts[0]);
  const int bytes = static_cast<int>(std::bit_ceil(parts.size())) * parts[0].lanes() * bytes_of(stored);
  if (bytes > parts[0].bytes()) throw std::logic_error("the narrowed parts don't fit a register");
  if (bytes_of(stored) < 4 && bytes > parts[0].generator().isa().integer_bytes) {
    const auto middle = parts.begin() + static_cast<std::ptrdiff_t>(std::bit_ceil(parts.size()) / 2);
    Vec low = narrow({std::move_iterator(parts.begin()), std::move_iterator(middle)}, stored, values);
    return concatenate(std::move(low),
                       narrow({std::move_iterator(middle), std::move_iterator(parts.end())}, stored, values), 16);
  }
  return rounded(std::move(parts), stored, values).as({stored, std::max(16, bytes)});
}

void store_as(DataType stored, const Xbyak::RegExp& to, Vec value, int count) {
  Parts parts;
  parts.push_back(std::move(value));
  store(to, narrow(std::move(parts), stored, Values::any), count);
}

bool needs_bounded_factors(Isa isa, DataType stored) {
  if (stored == DataType::bf16) return !info(isa).bf16;
  return !is_floating(stored) && stored != DataType::s64;
}

// Past 2^bits, a factor saturates every product but zero's. For NaN and for infinity times zero, the result is 0
// anyway.
Vec bounded_factor(Vec factor, DataType stored) {
  if (!needs_bounded_factors(factor.generator().isa().isa, stored)) return factor;
  const Condition number = is_number(factor);
  if (stored == DataType::bf16) {
    const Vec nan = in_register(factor.generator(), factor.shape(), splat_bits(factor, plain_nan));
    return select(number, std::move(factor), nan);
  }
  factor = keep_where(number, std::move(factor));
  const double bound = stored == DataType::s32 ? 0x1p32 : 0x1p8;
  const Source low = splat(factor, -bound);
  const Source high = splat(factor, bound);
  return min(max(std::move(factor), low), high);
}

}  // namespace benchjit::emit
