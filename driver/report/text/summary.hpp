// A run's results counted and averaged by driver and by where they ran.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "driver/model/report.hpp"
#include "driver/report/text/table.hpp"
#include "driver/report/text/target_key.hpp"

namespace benchjit::driver {

inline constexpr std::string_view means_caption =
    "Geometric means, over the problems that all of a driver's rows timed. Speed is against its first row";

class Summary {
 public:
  Summary() = default;
  explicit Summary(std::span<const Result> results);

  void add(const Result& result);

  // A row for each driver, and a column for each target.
  Table counts() const;

  // A row for each driver and target. A mean over other problems than its neighbour's would mislead.
  Table means() const;

  // What a model would spend on each target. Empty unless problems have counts of calls.
  std::string weighted_totals() const;

  // The commonest reasons first, and the rest together in a last row.
  Table skips(std::size_t most_reasons) const;

  // A row for each sweep.
  Table accuracies() const;

 private:
  struct Figures {
    double ns;
    double gbps;
    double over_limit;
  };

  struct TimedProblem {
    std::string driver;
    std::optional<std::uint64_t> calls;
    std::map<TargetKey, Figures> by_target;
  };

  // Those that were timed on every target that timed any of them.
  static std::vector<const TimedProblem*> shared_of(std::vector<const TimedProblem*> problems);
  std::vector<const TimedProblem*> timed_problems(std::optional<std::string_view> driver) const;
  void add_timing(const Result& result, const Timing& timing);

  std::set<TargetKey> targets_;
  std::vector<std::string> drivers_;  // In order of appearance.
  std::map<std::string, std::map<TargetKey, Tally>> tallies_;
  std::map<std::string, std::size_t> skips_;
  std::unordered_map<std::string, std::vector<TimedProblem>> timed_by_label_;  // A problem may be run many times.
  std::vector<Result> sweeps_;
};

}  // namespace benchjit::driver
