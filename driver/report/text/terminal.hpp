// What only a terminal gets: colour, and a line of progress.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "driver/base/output.hpp"
#include "driver/base/stopwatch.hpp"

namespace benchjit::driver {

enum class Colour : std::uint8_t { none = 0, red = 31, green = 32, yellow = 33 };

// Leaves text alone in a pipe, on a dumb terminal, and under NO_COLOR.
class Palette {
 public:
  explicit Palette(const Output& output);

  std::string paint(Colour colour, std::string_view text) const;

 private:
  bool enabled_;
};

// A last line that is rewritten in place, from the first second of a command on.
class ProgressLine {
 public:
  explicit ProgressLine(Output& output);

  // Whether `show` would print. It is false again for a moment after each time.
  bool is_due() const;
  void show(std::string_view text);
  void erase();

  double seconds() const { return age_.seconds(); }

 private:
  Output& output_;
  bool enabled_;
  bool shown_ = false;
  Stopwatch age_;
  double due_at_seconds_ = 1;
};

// `1:05`.
std::string clock_text(double seconds);

}  // namespace benchjit::driver
