// What only a terminal gets: colour, and a line of progress.
#pragma once

#include <fmt/format.h>

#include <cmath>
#include <cstdint>
#include <string>
#include <string_view>

#include "driver/base/output.hpp"
#include "driver/base/stopwatch.hpp"
#include "driver/base/text.hpp"

namespace benchjit::driver {

inline bool takes_escapes(const Output& output) { return output.is_terminal() && environment_value("TERM") != "dumb"; }

enum class Colour : std::uint8_t { none = 0, red = 31, green = 32, yellow = 33 };

// Leaves text alone in a pipe, on a dumb terminal, and under NO_COLOR.
class Palette {
 public:
  explicit Palette(const Output& output) : enabled_(takes_escapes(output) && environment_value("NO_COLOR").empty()) {}

  std::string paint(Colour colour, std::string_view text) const {
    if (!enabled_ || colour == Colour::none) return std::string(text);
    return fmt::format("\x1b[{}m{}\x1b[0m", static_cast<int>(colour), text);
  }

 private:
  bool enabled_;
};

// A last line that is rewritten in place. It first appears after a second.
class ProgressLine {
 public:
  explicit ProgressLine(Output& output) : output_(output), enabled_(takes_escapes(output)) {}

  // Whether `show` would print. It prints at most ten times a second.
  bool is_due() const { return enabled_ && seconds() >= due_at_seconds_; }

  void show(std::string_view text) {
    if (!is_due()) return;
    erase();
    output_.write(text);
    shown_ = true;
    due_at_seconds_ = seconds() + 0.1;
  }

  void erase() {
    if (!std::exchange(shown_, false)) return;
    output_.write("\r\x1b[K");
    due_at_seconds_ = 0;
  }

  double seconds() const { return age_.seconds(); }

 private:
  Output& output_;
  bool enabled_;
  bool shown_ = false;
  Stopwatch age_;
  double due_at_seconds_ = 1;
};

// `1:05`.
inline std::string clock_text(double seconds) {
  const long whole = std::lround(seconds);
  return fmt::format("{}:{:02}", whole / 60, whole % 60);
}

}  // namespace benchjit::driver
