// The right values of one element of an output, in the output's own type.
#pragma once

#include <cstdint>
#include <optional>

#include "reference/core/ranges.hpp"

namespace benchjit::reference {

struct Allowed {
  double truth;    // The true value, before it is rounded to the output type.
  Number nominal;  // The true value rounded. Messages show it, and the reference backend writes it.
  Number low;
  Number high;
  ZeroSigns zero_signs = ZeroSigns::differ;
  bool keeps_nan_bits = false;         // If false, any NaN matches any other.
  std::uint64_t spare_ulps = 0;        // How far beyond `low` and `high` a value is still accepted.
  std::optional<Number> also_right{};  // One more right value, outside the range.

  static Allowed only(Number value) { return {value.value(), value, value, value}; }

  // Rounds to the arithmetic's type, where `subnormals` may let it be flushed, and then to the output's.
  static Allowed rounded(Bounded result, Arithmetic round, Type output, Rule rule,
                         Subnormals subnormals = Subnormals::kept);

  bool accepts(Number got) const;
  bool is_anything() const;
};

}  // namespace benchjit::reference
