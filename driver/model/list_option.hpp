// Declares an option that takes a comma list and keeps it in a vector.
#pragma once

#include <utility>
#include <vector>

#include "driver/base/values.hpp"
#include "driver/model/driver.hpp"

namespace benchjit::driver {

// `option` gives the name, the help and so on; `parse` reads one item.
template <class T, class Parse>
Option list_option(Option option, std::vector<T>& values, Parse parse) {
  option.takes_list = true;
  option.set = [&values, parse](std::string_view text) { values = parse_list(text, parse); };
  return option;
}

// The items are names from a table, which must outlive the option.
template <class T, std::size_t size>
Option choice_list_option(Option option, std::vector<T>& values, const std::array<Choice<T>, size>& table) {
  const std::string_view what = option.name;
  option.choices = names_of(table);
  return list_option(std::move(option), values,
                     [what, &table](std::string_view item) { return parse_named(what, item, table).value; });
}

}  // namespace benchjit::driver
