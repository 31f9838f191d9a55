// What only a terminal gets: colour, and a line of progress.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "driver/base/output.hpp"
#include "driver/model/report.hpp"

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

// Stays below the result lines once a run has lasted a second.
class ProgressLine {
 public:
  ProgressLine(Output& output, std::size_t jobs, double cost);

  void erase();
  void advance(double cost, const Tally& so_far);

 private:
  Output& output_;
  bool enabled_;
  bool shown_ = false;
  std::size_t jobs_;
  std::size_t jobs_done_ = 0;
  double cost_;
  double cost_done_ = 0;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

}  // namespace benchjit::driver
