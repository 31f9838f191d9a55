// Rounding f32, f64 and s32 lanes to the stored type.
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

// Converts lanes of f32 or f64 to whole registers of s32. NaN and values out of range give the most negative integer.
Parts converted(Parts parts) {
  if (parts[0].type() == DataType::f32) {
    for (Vec& part : parts) part = to_integer(std::move(part));
    return parts;
  }
  const int live_bytes = parts[0].bytes() / 2;
  for (Vec& part : parts) {
    Vec result = result_for(part).as({DataType::s32, std::max(16, live_bytes)});
    BENCHJIT_EITHER_FORM(part.generator(), cvtpd2dq, result, part);
    part = std::move(result);
  }
  return joined_pairs(std::move(parts), live_bytes);
}

// The same with saturation, and 0 for NaN.
Parts saturated(Parts parts) {
  for (Vec& part : parts) {
    const Condition number = is_number(part);
    part = keep_where(number, std::move(part));
    if (part.type() == DataType::f64) part = at_most(std::numeric_limits<std::int32_t>::max(), std::move(part));
  }
  if (parts[0].type() == DataType::f64) return converted(std::move(parts));
  // No f32 equals 2^31 - 1. A lane that is too large converts to the most negative integer, and adding -1 wraps it
  // round.
  for (Vec& part : parts) {
    const Condition too_large = compare(Comparison::not_less, part, splat(part, 0x1p31));
    part = to_integer(std::move(part));
    const Source all_ones = splat(part, -1);
    part = compute_where(too_large, Binary::add, std::move(part), all_ones);
  }
  return parts;
}

// A NaN or a value beyond s32 converts to the most negative integer. They are rare, so it is cheaper to look for that
// result and then convert again than to saturate every vector.
Parts converted_or_saturated(Parts parts) {
  Parts integers = converted(parts);
  std::vector<Condition> marked;
  for (const Vec& each : integers) {
    marked.push_back(compare(Comparison::equal, each, splat(each, std::numeric_limits<std::int32_t>::min())));
  }
  if_any(parts[0].generator(), std::move(marked), [&] {
    for (std::size_t index = 0; const Vec& mended : saturated(std::move(parts))) copy(integers[index++], mended);
  });
  return integers;
}

// Converts lanes of f32 to s32, with just enough care that packing them to bytes saturates correctly.
Parts converted_for_bytes(Parts parts, DataType stored) {
  // NaN converts to the most negative integer, which for u8 is as good as 0.
  if (stored != DataType::u8) replace_nans(parts, 0);
  for (Vec& part : parts) part = at_most(255, std::move(part));
  return converted(std::move(parts));
}

// From lanes of f32, f64 or s32, to s32, s8 or u8.
Vec to_integers(Parts parts, DataType stored, Values values) {
  const DataType lanes = parts[0].type();
  if (lanes == DataType::s32) return packed_bytes(std::move(parts), stored);
  if (values == Values::in_range || values == Values::exact ||
      (values == Values::bounded_products && stored != DataType::s32)) {
    parts = converted(std::move(parts));
  } else if (lanes == DataType::f32 && stored != DataType::s32) {
    parts = converted_for_bytes(std::move(parts), stored);
  } else {
    parts = converted_or_saturated(std::move(parts));
  }
  return stored == DataType::s32 ? std::move(parts[0]) : packed_bytes(std::move(parts), stored);
}

// Clears the low bits `dropped` of each lane, and sets the bit above them if any was set. Rounding the result to a few
// bits fewer gives the same as rounding the value itself.
Vec rounded_to_odd(Vec value, std::uint64_t dropped) {
  const Source low_bits = splat_bits(value, dropped);
  const DataType integers = bytes_of(value.type()) == 8 ? DataType::u64 : DataType::u32;
  Vec sticky = add(bit_and(value, low_bits).as(integers), low_bits);
  const Source high_bits = splat_bits(value, ~dropped);
  return bit_and(bit_or(std::move(value), sticky), high_bits);
}

// These two convert to f32 so that rounding again, to `stored`, gives what one rounding would.
Vec doubles_as_f32(Vec value, DataType stored, Values values) {
  // An f32 holds the 14 bits that are left, unless the narrower type would round them to zero anyway.
  constexpr std::uint64_t dropped = (std::uint64_t{1} << 39) - 1;
  const bool rounds_again = stored != DataType::f32 && values != Values::exact;
  return to_f32(rounds_again ? rounded_to_odd(std::move(value), dropped) : std::move(value));
}

Vec integers_as_f32(Vec value, DataType stored) {
  // An f32 holds any integer up to 2^24. Of the narrower types, only bf16 reaches further.
  if (stored == DataType::bf16) {
    const Vec size = abs(value);
    const Condition is_large = compare(Comparison::greater, size, splat(size, 0x1p24));
    value = select(is_large, rounded_to_odd(value, 0xff), value);
  }
  return to_float(std::move(value));
}

Vec rounded(Parts parts, DataType stored, Values values) {
  if (!is_floating(stored)) return to_integers(std::move(parts), stored, values);
  if (parts[0].type() == DataType::f64) {
    const int live_bytes = parts[0].bytes() / 2;
    for (Vec& part : parts) part = doubles_as_f32(std::move(part), stored, values);
    parts = joined_pairs(std::move(parts), live_bytes);
  } else if (parts[0].type() == DataType::s32) {
    for (Vec& part : parts) part = integers_as_f32(std::move(part), stored);
    values = Values::in_range;
  }
  switch (stored) {
    case DataType::f32: return std::move(parts[0]);
    case DataType::bf16: return to_bf16(std::move(parts), values);
    case DataType::f16: return to_f16(std::move(parts));
    default: return to_f8(std::move(parts), stored);
  }
}

}  // namespace

// NOLINTNEXTLINE(performance-unnecessary-value-param): by value, so that a temporary's register can be reused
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
  return stored == DataType::s8 || stored == DataType::u8;
}

// For bytes, the factor is clamped to 2^8 in size, which already saturates its product with every byte but zero. A NaN
// factor becomes 0, which is what its products would narrow to.
Vec bounded_factor(Vec factor, DataType stored) {
  if (!needs_bounded_factors(factor.generator().isa().isa, stored)) return factor;
  const Condition number = is_number(factor);
  if (stored == DataType::bf16) {
    const Vec nan = in_register(factor.generator(), factor.shape(), splat_bits(factor, plain_nan));
    return select(number, std::move(factor), nan);
  }
  factor = keep_where(number, std::move(factor));
  const Source low = splat(factor, -0x1p8);
  const Source high = splat(factor, 0x1p8);
  return min(max(std::move(factor), low), high);
}

}  // namespace benchjit::emit
