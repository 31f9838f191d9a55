// The numbers in any driver's descriptor, so that they can be changed without knowing what they mean.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "driver/base/values.hpp"

namespace benchjit::driver {

struct SizesInText {
  struct Size {
    std::string before;  // The text since the last number.
    std::int64_t value;
    std::size_t dim;  // How many `x` lie between it and the last colon.
  };

  explicit SizesInText(std::string_view text) {
    constexpr std::string_view digits = "0123456789";
    for (std::size_t start = 0; (start = text.find_first_of(digits)) != std::string_view::npos;) {
      const std::size_t end = std::min(text.find_first_not_of(digits, start), text.size());
      const std::string before(text.substr(0, start));
      sizes.push_back({before, parse_integer<std::int64_t>("a size", text.substr(start, end - start)),
                       before == "x" && !sizes.empty() ? sizes.back().dim + 1 : 0});
      text.remove_prefix(end);
    }
    after = text;
  }

  std::vector<std::int64_t> distinct_above_one() const {
    std::vector<std::int64_t> values;
    for (const Size& size : sizes) {
      if (size.value > 1) add_once(values, size.value);
    }
    return values;
  }

  std::string joined() const {
    std::string text;
    for (const Size& size : sizes) text += size.before + std::to_string(size.value);
    return text + after;
  }

  std::vector<Size> sizes;
  std::string after;
};

}  // namespace benchjit::driver
