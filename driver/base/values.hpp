// Reads option values: numbers, names from a table, and comma lists. Each throws std::invalid_argument with what would
// be right.
#pragma once

#include <algorithm>
#include <array>
#include <charconv>
#include <concepts>
#include <limits>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "driver/base/text.hpp"
#include "driver/base/vectors.hpp"

namespace benchjit::driver {

// Throws "WHAT is 'TEXT', but must be EXPECTED".
[[noreturn]] void refuse_value(std::string_view what, std::string_view text, std::string_view expected);

// Throws "unknown WHAT 'TEXT'", with the nearest name and all of them.
[[noreturn]] void refuse_name(std::string_view what, std::string_view text, std::span<const std::string_view> names);

template <std::integral T>
T parse_integer(std::string_view what, std::string_view text, T least = 0, T most = std::numeric_limits<T>::max()) {
  T value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc{} || end != text.data() + text.size() || value < least || value > most) {
    refuse_value(what, text, "a whole number from " + std::to_string(least) + " to " + std::to_string(most));
  }
  return value;
}

double parse_real(std::string_view what, std::string_view text, double least, double most);
bool parse_bool(std::string_view text);

// A row of a table of names. The functions below take any table whose rows have a `name`.
template <class T>
struct Choice {
  std::string_view name;
  T value;
};

inline constexpr std::array<Choice<bool>, 2> booleans{{{"false", false}, {"true", true}}};

template <class Table>
std::vector<std::string_view> names_of(const Table& table) {
  return each_of(table, [](const auto& row) -> std::string_view { return row.name; });
}

// Ignores letter case. Null if no row has that name.
template <class Table>
const auto* find_named(std::string_view text, const Table& table) {
  const auto row = std::ranges::find_if(table, [&](const auto& each) { return equal_ignoring_case(each.name, text); });
  return row == std::end(table) ? nullptr : &*row;
}

// The same, but it throws if no row has that name.
template <class Table>
const auto& parse_named(std::string_view what, std::string_view text, const Table& table) {
  const auto* row = find_named(text, table);
  if (row == nullptr) refuse_name(what, text, names_of(table));
  return *row;
}

// The first name of a value that the table holds.
template <class T, std::size_t size>
std::string_view name_in(const std::array<Choice<T>, size>& table, T value) {
  return std::ranges::find(table, value, &Choice<T>::value)->name;
}

[[noreturn]] void refuse_empty_item();

// The items of a comma list, without the blanks round them. None is empty.
std::vector<std::string_view> split_list(std::string_view text);

}  // namespace benchjit::driver
