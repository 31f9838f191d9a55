// A POSIX basic regular expression, for `--match`.
#pragma once

#include <regex.h>

#include <string>
#include <string_view>

namespace benchjit::driver {

class Pattern {
 public:
  // Throws std::invalid_argument.
  explicit Pattern(std::string_view text);
  Pattern(const Pattern&) = delete;
  Pattern& operator=(const Pattern&) = delete;
  ~Pattern();

  bool found_in(const std::string& line) const;

 private:
  regex_t compiled_{};
};

}  // namespace benchjit::driver
