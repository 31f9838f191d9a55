#include "driver/base/text.hpp"

#include <algorithm>
#include <cstdlib>
#include <numeric>
#include <set>

namespace benchjit::driver {
namespace {

char lower_letter(char letter) {
  return letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
}

// Insertions, deletions, replacements and swaps of neighbours.
std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  std::vector<std::size_t> above = row;
  std::vector<std::size_t> two_above = row;
  for (std::size_t i = 1; i <= a.size(); ++i) {
    two_above.swap(above);
    above.swap(row);
    row[0] = i;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      row[j] = std::min({above[j] + 1, row[j - 1] + 1, above[j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1)});
      const bool swapped = i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1];
      if (swapped) row[j] = std::min(row[j], two_above[j - 2] + 1);
    }
  }
  return row.back();
}

}  // namespace

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  parts.reserve(static_cast<std::size_t>(std::ranges::count(text, separator)) + 1);
  for (std::size_t end = 0; (end = text.find(separator)) != std::string_view::npos; text.remove_prefix(end + 1)) {
    parts.push_back(text.substr(0, end));
  }
  parts.push_back(text);
  return parts;
}

std::string_view trimmed(std::string_view text) {
  constexpr std::string_view blanks = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
  return text.substr(0, text.find_last_not_of(blanks) + 1);
}

std::string replaced(std::string_view text, std::string_view from, std::string_view to) {
  std::string result;
  for (std::size_t at = 0; (at = text.find(from)) != std::string_view::npos; text.remove_prefix(at + from.size())) {
    result.append(text.substr(0, at)).append(to);
  }
  return result.append(text);
}

std::string lower_case(std::string_view text) {
  std::string lowered(text);
  std::ranges::transform(lowered, lowered.begin(), lower_letter);
  return lowered;
}

bool equal_ignoring_case(std::string_view a, std::string_view b) {
  return std::ranges::equal(a, b, {}, lower_letter, lower_letter);
}

std::string printable(std::string_view text) {
  std::string shown;
  shown.reserve(text.size());
  for (const char byte : text) {
    if (is_control(byte)) {
      shown += fmt::format("\\x{:02x}", static_cast<int>(byte));
    } else {
      shown += byte;
    }
  }
  return shown;
}

std::string excerpt(std::string_view text) {
  std::size_t length = 160;
  if (text.size() <= length) return fmt::format("'{}'", printable(text));
  while (length > 0 && (static_cast<unsigned char>(text[length]) & 0xc0) == 0x80) --length;  // Inside a character.
  return fmt::format("'{}...'", printable(text.substr(0, length)));
}

std::optional<std::string_view> nearest(std::string_view text, std::span<const std::string_view> names) {
  const std::string typed = lower_case(text.substr(0, 64));
  std::optional<std::string_view> best;
  std::size_t best_cost = 2 * (1 + typed.size() / 4) + 1;
  for (const std::string_view name : names) {
    const std::string candidate = lower_case(name);
    std::size_t cost = 2 * edit_distance(typed, candidate);
    // A name that is cut short (`avx512`) is a worse match than one typo, but better than two.
    if (typed.size() >= 3 && candidate.starts_with(typed)) cost = std::min<std::size_t>(cost, typed.size() > 3 ? 3 : 2);
    if (cost < best_cost) {
      best = name;
      best_cost = cost;
    }
  }
  return best;
}

std::string suggestion(std::string_view text, std::span<const std::string_view> names, std::string_view prefix) {
  const auto name = nearest(text, names);
  return name ? fmt::format(" (did you mean {}{}?)", prefix, *name) : "";
}

std::string_view environment_value(const char* name) {
  const char* const value = std::getenv(name);
  return value == nullptr ? "" : value;
}

std::string counted(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

static bool are_warnings_muted = false;

void warn(std::string_view message) {
  if (!are_warnings_muted) fmt::print(stderr, "benchjit: warning: {}\n", message);
}

void warn_once(std::string_view topic, std::string_view message) {
  static std::set<std::string> told;
  if (told.emplace(topic).second) warn(message);
}

void mute_warnings() { are_warnings_muted = true; }

std::string without_padded_exponent(std::string number) {
  if (const std::size_t at = number.find("e-0"); at != std::string::npos) number.erase(at + 2, 1);
  return number;
}

}  // namespace benchjit::driver
