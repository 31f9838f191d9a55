// The right values of one element of an output, in the output's own type.
#pragma once

#include <cstdint>
#include <optional>

#include "reference/core/ranges.hpp"

namespace benchjit::reference {

struct Allowed {
  double truth;    // Before its last rounding.
  Number nominal;  // After it: the one value to show, and the one that the reference itself writes.
  Number low;
  Number high;
  ZeroSigns zero_signs = ZeroSigns::differ;
  bool keeps_nan_bits = false;         // Otherwise any NaN stands for every NaN.
  std::uint64_t spare_ulps = 0;        // Beyond either end.
  std::optional<Number> also_right{};  // Outside the range.

  static Allowed only(Number value) { return {value.value(), value, value, value}; }

  // Rounds to the arithmetic's type, where `subnormals` may let it be flushed, and then to the output's.
  static Allowed rounded(Bounded result, Arithmetic round, Type output, Rule rule,
                         Subnormals subnormals = Subnormals::kept);

  bool accepts(Number got) const;
  bool is_anything() const;
};

}  // namespace benchjit::reference
