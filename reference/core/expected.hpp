// The right values of one strip of an output, in the output's own type, and whether a kernel's are among them.
#pragma once

#include <cstddef>
#include <cstdint>

#include "reference/core/numbers.hpp"

namespace benchjit::reference {

enum class ZeroSigns : std::uint8_t { differ, equal };

// Any NaN stands for every NaN, except as `bits`.
enum class Form : std::uint8_t {
  bits,     // Those of `low`.
  one,      // The value of `low`.
  either,   // That of `low`, or that of `high`.
  between,  // From `low` to `high`. From one infinity to the other is anything at all, NaN included.
};

// The arrays are someone else's, and have room for a strip.
struct Expected {
  Type type;
  void* low;
  void* high;
  Form form = Form::one;
  ZeroSigns zero_signs = ZeroSigns::differ;
};

// What a comparison lets through beyond what is expected.
struct Slack {
  int ulps = 0;
  ZeroSigns zero_signs = ZeroSigns::differ;
};

// How many of the first `count` elements may be anything at all.
std::size_t count_unjudged(const Expected& expected, std::size_t count);

// Of the elements from `first`, in `got` as in `expected`.
bool are_right(const Expected& expected, const void* got, std::size_t first, std::size_t count, Slack slack = {});

}  // namespace benchjit::reference
