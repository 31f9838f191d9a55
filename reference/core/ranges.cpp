#include "reference/core/ranges.hpp"

#include <algorithm>

#include "reference/core/vectorised.hpp"

namespace benchjit::reference {

namespace {

// The usual case, in twice as many lanes: the ends are f32 values. NaN gets one sign, or it would span every number.
void round_singles(const Ranges& ranges, float least, Expected& expected) {
  StripBytes room;
  auto* const low = room.data<float>();
  float* const high = low + Strips::max_size;
  const double* from_high = ranges.are_points ? ranges.low.data() : ranges.high.data();
  if (expected.form == Form::one) {
    for_each_lane(ranges.size,
                  [low, from = ranges.low.data()](std::size_t i) { low[i] = static_cast<float>(from[i]); });
  } else {
    for_each_lane(ranges.size, [=, from_low = ranges.low.data()](std::size_t i) {
      const auto a = static_cast<float>(from_low[i]);
      const auto b = static_cast<float>(from_high[i]);
      const auto nan = mask_of<std::uint32_t>(std::isunordered(a, b));
      const auto flushed_low = mask_of<std::uint32_t>((a > 0) & (a < least));
      const auto flushed_high = mask_of<std::uint32_t>((b < 0) & (b > -least)) >> 1;
      low[i] = std::bit_cast<float>((std::bit_cast<std::uint32_t>(a) & ~flushed_low) | nan);
      high[i] = std::bit_cast<float>((std::bit_cast<std::uint32_t>(b) & ~flushed_high) | nan);
    });
    round_all(high, ranges.size, expected.type, expected.high);
  }
  round_all(low, ranges.size, expected.type, expected.low);
}

}  // namespace

Spacing::Spacing(Type type) {
  if (!is_floating(type)) return;
  unit_ = Number{type, Number::rounded(type, 1).bits + 1}.value() - 1;
  // The spacing of f64 stays a normal number, whose inverse is exact.
  least_power_ = std::max(smallest_normal(type), 0x1p-960);
  greatest_power_ = std::exp2(std::logb(Number{type, Number::rounded(type, INFINITY).bits - 1}.value()));
}

Ranges::Ends Ranges::overwrite() {
  are_points = false;
  zero_signs = ZeroSigns::equal;
  return {low.data(), high.data()};
}

Ranges::Ends Ranges::update() {
  if (are_points) std::copy_n(low.data(), size, high.data());
  return overwrite();
}

void Ranges::round_to(Arithmetic round) {
  const auto round_each = [&](Values& values) {
    for_each_lane(size, [x = values.data()](std::size_t i) { x[i] = static_cast<float>(x[i]); });
  };
  if (round.type == Type::f64) return;
  round_each(low);
  if (!are_points) round_each(high);
}

void Ranges::allow_flushing() {
  // A flushed value keeps its sign.
  const ZeroSigns signs = zero_signs;
  for_each_lane(size, [ends = update()](std::size_t i) { ends.set(i, or_flushed(ends.get(i))); });
  zero_signs = signs;
}

void round_ranges(Ranges& ranges, Leeway leeway, Expected& expected, Subnormals subnormals) {
  if (leeway == Leeway::loose && !is_floating(expected.type)) {
    // Libraries differ on what NaN becomes, and oneDNN saturates at the largest f32 that s32 holds.
    for_each_lane(ranges.size, [ends = ranges.update()](std::size_t i) {
      const Range range = ends.get(i);
      ends.set(i, choose(std::isnan(range.low), anything, {lesser(range.low, 0x1p31 - 128), range.high}));
    });
  }
  const bool may_flush = subnormals == Subnormals::flushed && leeway != Leeway::none && is_floating(expected.type);
  expected.form = ranges.are_points && !may_flush ? Form::one : Form::between;
  expected.zero_signs = ranges.zero_signs;
  if (ranges.arithmetic.type == Type::f32 && expected.type != Type::s32) {
    return round_singles(ranges, may_flush ? std::numeric_limits<float>::min() : 0, expected);
  }
  ranges.round_to(ranges.arithmetic);
  if (expected.form == Form::between) {
    for_each_lane(ranges.size, [ends = ranges.update(), least = may_flush ? least_normal_f32 : 0](std::size_t i) {
      const Range range = or_flushed(ends.get(i), least);
      ends.set(i, choose(std::isunordered(range.low, range.high), {not_a_number, not_a_number}, range));
    });
    round_all(ranges.high.data(), ranges.size, expected.type, expected.high);
  }
  round_all(ranges.low.data(), ranges.size, expected.type, expected.low);
}

SumBound SumBound::of(Type terms_type, std::int64_t terms, Subnormals subnormals, bool exact) {
  const bool wide = terms_type == Type::f64;
  const double overflow = (wide ? std::numeric_limits<double>::max() : greatest_f32) / 2;
  if (exact) return {0, 0, overflow};
  const double least = wide ? std::numeric_limits<double>::denorm_min() : least_f32;
  const double lost = subnormals == Subnormals::flushed ? smallest_normal(wide ? Type::f64 : Type::f32) : least;
  return {wide ? 0x1p-45 : 0x1p-16, static_cast<double>(terms) * lost, overflow};
}

void bound_sums(Ranges& sums, const Values& sizes, const SumBound& bound, Leeway leeway) {
  sums.zero_signs = ZeroSigns::equal;
  if (leeway == Leeway::none) return;
  for_each_lane(sums.size, [=, ends = sums.overwrite(), size = sizes.data()](std::size_t i) {
    ends.set(i, around(ends.low[i], bound.margin(size[i])));
  });
}

}  // namespace benchjit::reference
