#include "driver/input/pattern.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>

#include "driver/base/limits.hpp"
#include "driver/base/text.hpp"

namespace benchjit::driver {
namespace {

// The most copies that regcomp makes of any part: it unrolls \{M,N\} and \+, so repeats of repeats multiply.
double unrolled_copies(const std::string& pattern) {
  double most = 1;
  double current = 1;
  for (std::size_t at = 0; at < pattern.size(); ++at) {
    if (pattern[at] == '*') continue;
    const char escaped = pattern[at] == '\\' ? pattern[++at] : '\0';
    if (escaped == '{') {
      char* end = nullptr;
      const auto least = static_cast<double>(std::strtoul(&pattern[at + 1], &end, 10));
      current *= std::max({1.0, least, *end == ',' ? static_cast<double>(std::strtoul(end + 1, &end, 10)) + 1 : 0});
      at = static_cast<std::size_t>(end - pattern.data()) + 1;
    } else if (escaped == '+') {
      current *= 2;
    } else if (escaped != '?') {
      current = escaped == ')' ? most : 1;
    }
    most = std::max(most, current);
  }
  return most;
}

// Matching a back-reference can take time that grows exponentially with the line.
bool has_back_reference(std::string_view pattern) {
  for (std::size_t at = 0; (at = pattern.find('\\', at)) < pattern.size() - 1; at += 2) {
    if (pattern[at + 1] >= '1' && pattern[at + 1] <= '9') return true;
  }
  return false;
}

}  // namespace

Pattern::Pattern(std::string_view text) {
  // A leading `.*` is customary and matches the same lines, but makes each search quadratic.
  if (text.starts_with(".*") && text.find_first_of("*\\^", 2) != 2) text.remove_prefix(2);
  const std::string pattern(text);
  if (pattern.size() > limits::pattern_bytes || unrolled_copies(pattern) > limits::pattern_repeats) {
    reject("the pattern is past the limit of {} bytes or {} repeats", limits::pattern_bytes, limits::pattern_repeats);
  }
  if (has_back_reference(pattern)) reject("back-references such as \\1 aren't supported");
  if (const int error = regcomp(&compiled_, pattern.c_str(), REG_NOSUB); error != 0) {
    std::array<char, 256> message{};
    regerror(error, &compiled_, message.data(), message.size());
    reject("it is no POSIX basic regular expression: {}", message.data());
  }
}

Pattern::~Pattern() { regfree(&compiled_); }

bool Pattern::found_in(const std::string& line) const { return regexec(&compiled_, line.c_str(), 0, nullptr, 0) == 0; }

}  // namespace benchjit::driver
