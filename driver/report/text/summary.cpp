#include "driver/report/text/summary.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "driver/base/statistics.hpp"
#include "driver/base/vectors.hpp"
#include "driver/report/text/wording.hpp"

namespace benchjit::driver {
namespace {

// It ignores values that aren't positive, and is 0 if there are no others.
double geometric_mean(std::vector<double> values) {
  std::erase_if(values, [](double value) { return !(value > 0); });
  return values.empty() ? 0 : std::exp(mean_of(each_of(values, [](double value) { return std::log(value); })));
}

}  // namespace

Summary::Summary(std::span<const Result> results) {
  for (const Result& result : results) add(result);
}

void Summary::add(const Result& result) {
  if (result.status == Status::listed) return;
  const auto [tallies, is_new] = tallies_.try_emplace(result.driver);
  if (is_new) drivers_.push_back(result.driver);
  add_once(backends_, result.backend);
  tallies->second[*targets_.emplace(result).first].add(result);
  if (result.status == Status::skipped) ++skips_[result.reason];
  // A time with warm packed weights can't be compared with those that were cold.
  if (result.timing && !result.timing->packed_stayed_warm) add_timing(result, *result.timing);
  if (result.accuracy) sweeps_.push_back(result);
}

void Summary::add_timing(const Result& result, const Timing& timing) {
  const TargetKey target(result);
  std::vector<TimedProblem>& turns = timed_by_label_[problem_label(result)];
  auto turn = std::ranges::partition_point(turns, [&](const auto& each) { return each.by_target.contains(target); });
  if (turn == turns.end()) turn = turns.insert(turn, {result.driver, call_count(result), {}});
  turn->by_target.emplace(target, Figures{timing.median_ns, timing.gbps, timing.gflops, times_the_limit(timing)});
}

std::vector<TargetKey> Summary::targets() const {
  std::vector<TargetKey> sorted(targets_.begin(), targets_.end());
  std::ranges::stable_sort(sorted, {},
                           [&](const TargetKey& target) { return std::ranges::find(backends_, target.backend); });
  return sorted;
}

Table Summary::counts() const {
  Table table;
  table.add_column("passed", CellKind::code);
  for (const TargetKey& target : targets()) table.add_column(target_name(target, targets_), CellKind::number);
  for (const std::string& driver : drivers_) {
    std::vector<std::string>& row = table.rows.emplace_back(1, driver);
    for (const TargetKey& target : targets()) {
      const auto found = tallies_.at(driver).find(target);
      const Tally counts = found == tallies_.at(driver).end() ? Tally{} : found->second;
      std::string& cell = row.emplace_back(counts.tests == 0 ? "" : std::to_string(counts.passed - counts.unchecked));
      if (counts.unchecked != 0) cell += fmt::format(", {} unchecked", counts.unchecked);
      if (counts.mistrusted != 0) cell += fmt::format(", {} mistrusted", counts.mistrusted);
      if (counts.failed != 0) cell += fmt::format(", {} FAILED", counts.failed);
    }
  }
  return table;
}

Summary::Problems Summary::timed_problems(std::optional<std::string_view> driver) const {
  Problems problems;
  for (const auto& entry : timed_by_label_) {
    for (const TimedProblem& problem : entry.second) {
      if (!driver || problem.driver == driver) problems.push_back(&problem);
    }
  }
  return problems;
}

Summary::Problems Summary::timed_on(const TargetKey& target, Problems problems) {
  std::erase_if(problems, [&](const TimedProblem* problem) { return !problem->by_target.contains(target); });
  return problems;
}

std::optional<TargetKey> Summary::baseline_for(const Problems& problems) const {
  for (const TargetKey& target : targets()) {
    if (target.backend == backends_.front() && !timed_on(target, problems).empty()) return target;
  }
  return std::nullopt;
}

Table Summary::means() const {
  Table table;
  table.add_columns({"driver", "on"}, CellKind::code);
  table.add_columns({"problems", "time", "GB/s", "GFLOP/s", "time / limit", "speed"}, CellKind::number);
  for (const std::string& driver : drivers_) {
    const Problems timed = timed_problems(driver);
    const std::optional<TargetKey> baseline = baseline_for(timed);
    for (const TargetKey& target : targets()) {
      const Problems own = timed_on(target, timed);
      if (own.empty()) continue;
      const Problems shared = baseline ? timed_on(*baseline, own) : Problems();
      const Problems& problems = shared.empty() ? own : shared;
      const auto mean = [&](const TargetKey& of, double Figures::*figure) {
        return geometric_mean(
            each_of(problems, [&](const TimedProblem* problem) { return problem->by_target.at(of).*figure; }));
      };
      const double ns = mean(target, &Figures::ns);
      std::string speed = shared.empty() ? "no baseline" : speed_text(ns, mean(*baseline, &Figures::ns));
      if (target == baseline) speed.clear();
      table.rows.push_back({driver, target_name(target, targets_), std::to_string(problems.size()), duration_text(ns),
                            figure_text(mean(target, &Figures::gbps), 1),
                            figure_text(mean(target, &Figures::gflops), 1),
                            figure_text(mean(target, &Figures::over_limit), 2), speed});
    }
  }
  table.drop_if_blank("GFLOP/s");
  return table;
}

std::string Summary::weighted_totals() const {
  const Problems timed = timed_problems(std::nullopt);
  if (std::ranges::none_of(timed, [](const TimedProblem* problem) { return problem->calls.has_value(); })) return "";
  const auto total_ns = [](const TargetKey& target, const Problems& problems) {
    double ns = 0;
    for (const TimedProblem* problem : problems) {
      ns += problem->by_target.at(target).ns * static_cast<double>(problem->calls.value_or(1));
    }
    return ns;
  };
  const std::optional<TargetKey> baseline = baseline_for(timed);
  if (!baseline) return "There is no total weighted by calls, since the first backend timed nothing.";
  const Problems whole = timed_on(*baseline, timed);
  std::vector<std::string> parts;
  for (const TargetKey& target : targets()) {
    const Problems shared = timed_on(target, whole);
    if (shared.empty()) continue;
    const double ns = total_ns(target, shared);
    std::string& part = parts.emplace_back(fmt::format("{} on {}", duration_text(ns), target_name(target, targets_)));
    if (shared.size() < whole.size()) part += fmt::format(" for just {} of them", shared.size());
    if (target != baseline) part += fmt::format(" ({})", speed_text(ns, total_ns(*baseline, shared)));
  }
  std::uint64_t calls = 0;
  for (const TimedProblem* problem : whole) calls += problem->calls.value_or(1);
  const std::size_t left_out = timed.size() - whole.size();
  return fmt::format(
      "Weighted by calls, {} of {} take {}.{}", counted(calls, "call"), counted(whole.size(), "problem"),
      fmt::join(parts, ", "),
      left_out == 0 ? "" : fmt::format(" Not timed on the first, and left out: {}.", counted(left_out, "problem")));
}

Table Summary::skips(std::size_t most_reasons) const {
  std::vector<std::pair<std::string, std::size_t>> reasons(skips_.begin(), skips_.end());
  std::ranges::stable_sort(reasons, std::greater<>(), [](const auto& reason) { return reason.second; });
  Table table;
  table.add_column("skipped", CellKind::number);
  table.add_column("reason");
  std::size_t others = 0;
  for (const auto& [reason, count] : reasons) {
    if (table.rows.size() < most_reasons || reasons.size() == most_reasons + 1) {
      table.rows.push_back({std::to_string(count), reason});
    } else {
      others += count;
    }
  }
  if (others != 0)
    table.rows.push_back({std::to_string(others), counted(reasons.size() - most_reasons, "other reason")});
  return table;
}

Table Summary::accuracies() const {
  Table table;
  table.add_columns({"worst ulp", "at", "wrong", "inputs", "time"}, CellKind::number);
  table.add_columns({"on", "problem"}, CellKind::code);
  for (const Result& result : sweeps_) {
    const ErrorSummary total = result.swept();
    table.rows.push_back({ulp_text(total.max_ulp), worst_input_text(result), std::to_string(total.wrong),
                          std::to_string(total.inputs), result.timing ? duration_text(result.timing->median_ns) : "",
                          target_name(TargetKey(result), targets_), short_label(result)});
  }
  return table;
}

}  // namespace benchjit::driver
