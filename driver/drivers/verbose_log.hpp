// Finds the PReLU calls in oneDNN's verbose output.
#pragma once

#include <cstddef>
#include <istream>
#include <string>
#include <vector>

namespace benchjit::driver {

struct LoggedProblem {
  std::string arguments;  // With every option that the log settles.
  std::size_t calls = 0;
  double ms = 0;
  bool strided = false;  // A call was on a view with gaps, which no tag describes.
};

struct UnusableLine {
  std::size_t number;
  std::string cause;
};

struct VerboseLog {
  std::vector<LoggedProblem> problems;  // The costliest first.
  std::vector<UnusableLine> first_unusable;
  std::size_t unusable = 0;
  bool has_verbose_lines = false;
  bool has_zero_bytes = false;
};

VerboseLog read_verbose_log(std::istream& stream);

}  // namespace benchjit::driver
