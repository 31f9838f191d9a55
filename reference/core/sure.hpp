// Values that are sure to be right, for a strip of an output, and which of a kernel's aren't among them.
#pragma once

#include <cstddef>
#include <cstdint>

#include "reference/core/ranges.hpp"

namespace benchjit::reference {

// Any NaN stands for every NaN, except as `bits`.
enum class Form : std::uint8_t {
  bits,          // Those of `low`.
  signed_value,  // The value of `low`, and a zero's sign too.
  either,        // The same, or the bits of `high`.
  value,         // The value of `low`.
  between,       // From `low` to `high`.
};

// The arrays are someone else's, and have room for a strip of that type.
struct Sure {
  Type type;
  void* low;
  void* high;
  Form form = Form::signed_value;
};

// Sets a byte of `doubts` to 1 for each of `got` that isn't sure, and the others to 0. Returns false, and may set none,
// where there is no doubt.
bool find_doubts(const Sure& sure, const void* got, std::size_t count, ZeroSigns zero_signs, std::uint8_t* doubts);

}  // namespace benchjit::reference
