// What a screen finds: values that are sure to be right for one strip of an output.
#pragma once

#include <cstddef>
#include <cstdint>

#include "reference/core/ranges.hpp"

namespace benchjit::reference {

// How a result is compared with `low` and `high`. Except under `bits`, any NaN matches any other.
enum class Form : std::uint8_t {
  bits,          // It has the same bits as `low`.
  signed_value,  // It equals `low`, and a zero has the same sign.
  either,        // As `signed_value`, or it has the same bits as `high`.
  value,         // It equals `low`, whatever the sign of a zero.
  between,       // It is from `low` to `high`.
};

// The caller owns the two arrays, each of which has room for a strip of that type.
struct Sure {
  Type type;
  void* low;
  void* high;
  Form form = Form::signed_value;
};

// Sets a byte of `doubts` to 1 for each element of `got` that isn't sure to be right, and to 0 for the others. If there
// is no such element, it returns false and may leave `doubts` unwritten.
bool find_doubts(const Sure& sure, const void* got, std::size_t count, ZeroSigns zero_signs, std::uint8_t* doubts);

}  // namespace benchjit::reference
