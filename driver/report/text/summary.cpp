#include "driver/report/text/summary.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "driver/base/statistics.hpp"
#include "driver/report/text/wording.hpp"

namespace benchjit::driver {
namespace {

// Of what is positive. Zero if nothing is.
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
  tallies->second[*targets_.emplace(result).first].add(result);
  if (result.status == Status::skipped) ++skips_[result.reason];
  if (result.timing) add_timing(result, *result.timing);
  if (result.accuracy) sweeps_.push_back(result);
}

void Summary::add_timing(const Result& result, const Timing& timing) {
  const TargetKey target(result);
  std::vector<TimedProblem>& turns = timed_by_label_[problem_label(result)];
  auto turn = std::ranges::partition_point(turns, [&](const auto& each) { return each.by_target.contains(target); });
  if (turn == turns.end()) turn = turns.insert(turn, {result.driver, call_count(result), {}});
  turn->by_target.emplace(target, Figures{timing.median_ns, timing.gbps, times_the_limit(timing)});
}

Table Summary::counts() const {
  Table table;
  table.add_column("passed", CellKind::code);
  for (const TargetKey& target : targets_) table.add_column(target_name(target, targets_), CellKind::number);
  for (const std::string& driver : drivers_) {
    std::vector<std::string>& row = table.rows.emplace_back(1, driver);
    for (const TargetKey& target : targets_) {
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

std::vector<const Summary::TimedProblem*> Summary::timed_problems(std::optional<std::string_view> driver) const {
  std::vector<const TimedProblem*> problems;
  for (const auto& entry : timed_by_label_) {
    for (const TimedProblem& problem : entry.second) {
      if (!driver || problem.driver == driver) problems.push_back(&problem);
    }
  }
  return problems;
}

std::vector<const Summary::TimedProblem*> Summary::shared_of(std::vector<const TimedProblem*> problems) {
  std::set<TargetKey> targets;
  for (const TimedProblem* problem : problems) {
    for (const auto& entry : problem->by_target) targets.insert(entry.first);
  }
  std::erase_if(problems, [&](const TimedProblem* problem) { return problem->by_target.size() < targets.size(); });
  return problems;
}

Table Summary::means() const {
  Table table;
  table.add_columns({"driver", "on"}, CellKind::code);
  table.add_columns({"problems", "time", "GB/s", "time / limit", "speed"}, CellKind::number);
  for (const std::string& driver : drivers_) {
    const std::vector<const TimedProblem*> shared = shared_of(timed_problems(driver));
    if (shared.empty()) continue;
    std::optional<double> first_ns;
    for (const auto& entry : shared.front()->by_target) {
      const auto mean = [&](double Figures::*figure) {
        return geometric_mean(
            each_of(shared, [&](const TimedProblem* problem) { return problem->by_target.at(entry.first).*figure; }));
      };
      const double ns = mean(&Figures::ns);
      table.rows.push_back({driver, target_name(entry.first, targets_), std::to_string(shared.size()),
                            duration_text(ns), figure_text(mean(&Figures::gbps), 1),
                            figure_text(mean(&Figures::over_limit), 2), first_ns ? speed_text(ns, *first_ns) : ""});
      if (!first_ns) first_ns = ns;
    }
  }
  return table;
}

std::string Summary::weighted_totals() const {
  const std::vector<const TimedProblem*> timed = timed_problems(std::nullopt);
  if (std::ranges::none_of(timed, [](const TimedProblem* problem) { return problem->calls.has_value(); })) return "";
  const std::vector<const TimedProblem*> shared = shared_of(timed);
  if (shared.empty()) return "There is no total weighted by calls, since no problem was timed everywhere.";
  std::map<TargetKey, double> totals;
  std::uint64_t calls = 0;
  for (const TimedProblem* problem : shared) {
    calls += problem->calls.value_or(1);
    for (const auto& [target, figures] : problem->by_target) {
      totals[target] += figures.ns * static_cast<double>(problem->calls.value_or(1));
    }
  }
  std::vector<std::string> parts;
  for (const auto& [target, ns] : totals) {
    const std::string against_first = parts.empty() ? "" : fmt::format(" ({})", speed_text(ns, totals.begin()->second));
    parts.push_back(fmt::format("{} on {}{}", duration_text(ns), target_name(target, targets_), against_first));
  }
  const std::size_t left_out = timed.size() - shared.size();
  return fmt::format(
      "Weighted by calls, {} of {} take {}.{}", counted(calls, "call"), counted(shared.size(), "problem"),
      fmt::join(parts, ", "),
      left_out == 0 ? "" : fmt::format(" Not timed everywhere, and left out: {}.", counted(left_out, "problem")));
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
