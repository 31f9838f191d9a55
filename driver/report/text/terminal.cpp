#include "driver/report/text/terminal.hpp"

#include <fmt/format.h>

#include <cmath>

#include "driver/base/text.hpp"

namespace benchjit::driver {
namespace {

bool takes_escapes(const Output& output) { return output.is_terminal() && environment_value("TERM") != "dumb"; }

}  // namespace

Palette::Palette(const Output& output) : enabled_(takes_escapes(output) && environment_value("NO_COLOR").empty()) {}

std::string Palette::paint(Colour colour, std::string_view text) const {
  if (!enabled_ || colour == Colour::none) return std::string(text);
  return fmt::format("\x1b[{}m{}\x1b[0m", static_cast<int>(colour), text);
}

ProgressLine::ProgressLine(Output& output) : output_(output), enabled_(takes_escapes(output)) {}

bool ProgressLine::is_due() const { return enabled_ && seconds() >= due_at_seconds_; }

void ProgressLine::show(std::string_view text) {
  if (!is_due()) return;
  erase();
  output_.write(text);
  shown_ = true;
  due_at_seconds_ = seconds() + 0.1;
}

void ProgressLine::erase() {
  if (!std::exchange(shown_, false)) return;
  output_.write("\r\x1b[K");
  due_at_seconds_ = 0;
}

std::string clock_text(double seconds) {
  const long whole = std::lround(seconds);
  return fmt::format("{}:{:02}", whole / 60, whole % 60);
}

}  // namespace benchjit::driver
