// Checks two sides on the same cases, and then times them in pairs of fresh processes until the verdicts are settled.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "driver/model/report.hpp"
#include "driver/model/result.hpp"

namespace benchjit::driver {

// Each array below holds the old side's and then the new side's.
template <class T>
using BothSides = std::array<T, 2>;

// What to run of one case on one side: its check, or else that many timed calls.
struct CaseOrder {
  std::size_t index;
  std::optional<std::int64_t> calls;
};

struct ContestRules {
  double budget_seconds;
  double threshold;
  // Starts one process, and returns a result for each order. It may throw Interrupted.
  std::function<std::vector<Result>(std::size_t side, std::span<const CaseOrder> orders)> run;
  std::function<void(std::size_t unsettled)> on_progress;
  std::function<double()> clock_seconds;
};

// A result for each case. Its timing's runs pair off with the other side's. However small the budget, each case that
// passes on both sides is timed often enough for a verdict. An interruption leaves what is known so far, which is
// nothing until both sides are checked.
BothSides<std::vector<Result>> hold_contest(std::size_t cases, const ContestRules& rules);

// Runs repro lines in a fresh benchjit process, which may be of another build. Each line must make one result. They
// fail if the process ends badly for a reason that its report doesn't give. Throws std::runtime_error, with the
// program's last words, if there is no such report, and Interrupted.
std::vector<Result> run_in_program(const std::string& program, std::span<const std::string> lines);

}  // namespace benchjit::driver
