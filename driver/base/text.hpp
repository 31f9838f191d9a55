// Small operations on what users type: cutting, comparing, quoting in messages, and the nearest spelling.
#pragma once

#include <fmt/format.h>

#include <cstddef>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace benchjit::driver {

// For bad input: throws std::invalid_argument with this message.
template <class... Args>
[[noreturn]] void reject(fmt::format_string<Args...> format, Args&&... args) {
  throw std::invalid_argument(fmt::format(format, std::forward<Args>(args)...));
}

// Keeps empty parts.
std::vector<std::string_view> split(std::string_view text, char separator);
std::string_view trimmed(std::string_view text);
std::string replaced(std::string_view text, std::string_view from, std::string_view to);

// These two know only ASCII letters.
std::string lower_case(std::string_view text);
bool equal_ignoring_case(std::string_view a, std::string_view b);

constexpr bool is_control(char byte) { return static_cast<unsigned char>(byte) < ' ' || byte == '\x7f'; }

// With control characters spelt out, so that it stays on one line and can't steer a terminal.
std::string printable(std::string_view text);

// Printable, cut short and between quotes, for a message.
std::string excerpt(std::string_view text);

// The name that `text` is most likely a misspelling of, if any is close.
std::optional<std::string_view> nearest(std::string_view text, std::span<const std::string_view> names);

// ` (did you mean PREFIXname?)`, or nothing.
std::string suggestion(std::string_view text, std::span<const std::string_view> names, std::string_view prefix = "");

// Empty if it isn't set.
std::string_view environment_value(const char* name);

// `1 problem`, `2 problems`.
std::string counted(std::size_t count, std::string_view noun);

void warn(std::string_view message);

// Prints only the first warning on each topic, for a mistake that many lines of a batch file may repeat.
void warn_once(std::string_view topic, std::string_view message);

// Turns off later warnings. `explore` calls it before it parses options that it drew itself.
void mute_warnings();

// Turns 8e-07 into 8e-7, as people type it.
std::string without_padded_exponent(std::string number);

}  // namespace benchjit::driver
