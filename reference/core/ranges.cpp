#include "reference/core/ranges.hpp"

#include <algorithm>

#include "reference/core/vectorised.hpp"

namespace benchjit::reference {

Spacing::Spacing(Type type) {
  if (!is_floating(type)) return;
  unit_ = Number{type, Number::rounded(type, 1).bits + 1}.value() - 1;
  // The spacing of f64 stays a normal number, which is far faster to divide by.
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

void Ranges::allow_flushing() {
  // A flushed value keeps its sign.
  const ZeroSigns signs = zero_signs;
  for_each_lane(size, [ends = update()](std::size_t i) { ends.set(i, or_flushed(ends.get(i))); });
  zero_signs = signs;
}

void round_ranges(Ranges& ranges, Leeway leeway, Expected& expected) {
  const bool loose_integers = leeway == Leeway::loose && !is_floating(expected.type);
  if (loose_integers) {
    // Libraries differ on what NaN becomes, and oneDNN saturates at the largest f32 that s32 holds.
    for_each_lane(ranges.size, [ends = ranges.update()](std::size_t i) {
      const Range range = ends.get(i);
      ends.set(i, choose(std::isnan(range.low), anything, {std::min(range.low, 0x1p31 - 128), range.high}));
    });
  } else if (!ranges.are_points && is_floating(expected.type)) {
    // NaNs of two signs would span every number.
    for_each_lane(ranges.size, [ends = Ranges::Ends{ranges.low.data(), ranges.high.data()}](std::size_t i) {
      const Range range = ends.get(i);
      ends.set(i, choose(std::isunordered(range.low, range.high), {not_a_number, not_a_number}, range));
    });
  }
  expected.form = ranges.are_points ? Form::one : Form::between;
  expected.zero_signs = ranges.zero_signs;
  round_all(ranges.low.data(), ranges.size, expected.type, expected.low);
  if (!ranges.are_points) round_all(ranges.high.data(), ranges.size, expected.type, expected.high);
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
  for_each_lane(sums.size, [=, ends = sums.overwrite(), size = sizes.data(), round = sums.arithmetic](std::size_t i) {
    ends.set(i, round(around(ends.low[i], bound.margin(size[i]))));
  });
}

}  // namespace benchjit::reference
