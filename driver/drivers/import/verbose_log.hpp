// Finds the calls of our drivers in oneDNN's verbose output, and accounts for the rest.
#pragma once

#include <cstddef>
#include <istream>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "driver/model/driver.hpp"

namespace benchjit::driver {

struct CallTotal {
  std::size_t calls = 0;
  double ms = 0;

  void add(const CallTotal& other) {
    calls += other.calls;
    ms += other.ms;
  }
};

struct LoggedProblem {
  // A batch line for one problem, with its count of calls in its name. Options stick, so it sets or clears every option
  // that any other line for its driver sets.
  std::string arguments;
  CallTotal total;
};

struct UnusableLine {
  std::size_t number;
  std::string cause;
};

struct VerboseLog {
  std::vector<LoggedProblem> problems;        // The costliest first.
  std::map<std::string, CallTotal> left_out;  // By primitive, or by what else they have in common.
  std::vector<UnusableLine> first_unusable;
  std::size_t unusable = 0;
  std::set<std::string> other_logs;  // The prefixes of other kinds of log that were seen.
  bool has_verbose_lines = false;
  bool has_zero_bytes = false;
};

VerboseLog read_verbose_log(std::istream& stream, Drivers drivers);

}  // namespace benchjit::driver
