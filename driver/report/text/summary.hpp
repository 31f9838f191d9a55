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
    "Geometric means. Speed is against the first backend, and a row has only the problems that both timed";

class Summary {
 public:
  Summary() = default;
  explicit Summary(std::span<const Result> results);

  void add(const Result& result);

  // Backends in the order of --backend. The first is the baseline.
  std::vector<TargetKey> targets() const;

  // A row for each driver, and a column for each target.
  Table counts() const;

  // A row for each driver and target.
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
    double gflops;
    double over_limit;
  };

  struct TimedProblem {
    std::string driver;
    std::optional<std::uint64_t> calls;
    std::map<TargetKey, Figures> by_target;
  };

  using Problems = std::vector<const TimedProblem*>;

  Problems timed_problems(std::optional<std::string_view> driver) const;
  static Problems timed_on(const TargetKey& target, Problems problems);

  // The first backend's first target that timed any of the problems, if it has one.
  std::optional<TargetKey> baseline_for(const Problems& problems) const;

  void add_timing(const Result& result, const Timing& timing);

  std::set<TargetKey> targets_;
  std::vector<std::string> backends_;  // In order of appearance.
  std::vector<std::string> drivers_;   // The same.
  std::map<std::string, std::map<TargetKey, Tally>> tallies_;
  std::map<std::string, std::size_t> skips_;
  std::unordered_map<std::string, std::vector<TimedProblem>> timed_by_label_;  // A problem may be run many times.
  std::vector<Result> sweeps_;
};

}  // namespace benchjit::driver
