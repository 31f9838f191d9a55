#include "driver/report/text/terminal.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>

namespace benchjit::driver {
namespace {

std::string_view environment_value(const char* name) {
  const char* const value = std::getenv(name);
  return value == nullptr ? "" : value;
}

bool takes_escapes(const Output& output) { return output.is_terminal() && environment_value("TERM") != "dumb"; }

std::string clock_text(double seconds) {
  const long whole = std::lround(seconds);
  return fmt::format("{}:{:02}", whole / 60, whole % 60);
}

}  // namespace

Palette::Palette(const Output& output) : enabled_(takes_escapes(output) && environment_value("NO_COLOR").empty()) {}

std::string Palette::paint(Colour colour, std::string_view text) const {
  if (!enabled_ || colour == Colour::none) return std::string(text);
  return fmt::format("\x1b[{}m{}\x1b[0m", static_cast<int>(colour), text);
}

ProgressLine::ProgressLine(Output& output, std::size_t jobs, double cost)
    : output_(output), enabled_(takes_escapes(output)), jobs_(jobs), cost_(cost) {}

void ProgressLine::erase() {
  if (std::exchange(shown_, false)) output_.write("\r\x1b[K");
}

void ProgressLine::advance(double cost, const Tally& so_far) {
  ++jobs_done_;
  cost_done_ += cost;
  if (!enabled_) return;
  const double elapsed = std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
  if (elapsed < 1) return;
  const double left = elapsed * std::max(cost_ - cost_done_, 0.0) / cost_done_;
  output_.print("{}/{} problems, {} failed, {} gone, about {} left", jobs_done_, jobs_, so_far.failed,
                clock_text(elapsed), clock_text(left));
  shown_ = true;
}

}  // namespace benchjit::driver
