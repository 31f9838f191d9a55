#include "driver/base/values.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace benchjit::driver {

void refuse_value(std::string_view what, std::string_view text, std::string_view expected) {
  reject("{} is {}, but must be {}", what, excerpt(text), expected);
}

void refuse_name(std::string_view what, std::string_view text, std::span<const std::string_view> names) {
  reject("unknown {} {}{}; the choices are {}", what, excerpt(text), suggestion(text, names), fmt::join(names, ", "));
}

double parse_real(std::string_view what, std::string_view text, double least, double most) {
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc{} || end != text.data() + text.size() || !(value >= least && value <= most)) {
    refuse_value(what, text, fmt::format("a number from {} to {}", least, most));
  }
  return value;
}

bool parse_bool(std::string_view text) {
  return text == "1" || (text != "0" && parse_named("truth value", text, booleans).value);
}

void refuse_empty_item() { reject("the list has an empty item: remove the comma, or end the line with \\ to go on"); }

std::vector<std::string_view> split_list(std::string_view text) {
  std::vector<std::string_view> items = split(text, ',');
  for (std::string_view& item : items) {
    item = trimmed(item);
    if (item.empty()) refuse_empty_item();
  }
  return items;
}

}  // namespace benchjit::driver
