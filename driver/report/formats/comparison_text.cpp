// Comparisons and speed-ups as tables.
#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "driver/report/formats/formats.hpp"
#include "driver/report/text/wording.hpp"

namespace benchjit::driver {
namespace {

std::string median_text(const Result* result) { return duration_text(result->timing->median_ns); }

// What a table calls the two sides. Its ratios are always the second's time over the first's.
struct Sides {
  const char* before;
  const char* after;
};

constexpr Sides old_and_new{"old", "new"};
constexpr Sides baseline_and_other{"baseline", "time"};

Table verdict_table(const Sides& sides) {
  Table table;
  table.add_column("verdict");
  table.add_column(fmt::format("{} / {}", sides.after, sides.before), CellKind::number);
  table.add_column("interval", CellKind::number);
  return table;
}

void add_verdict_row(Table& table, const Change& change, std::initializer_list<std::string> rest) {
  const auto [low, high] = change.interval;
  table.rows.push_back({std::string(name_in(verdict_names, change.verdict)), fmt::format("{:.3f}", change.ratio),
                        high > 1000 * low ? "unbounded" : fmt::format("{:.3f} to {:.3f}", low, high)});
  table.rows.back().insert(table.rows.back().end(), rest);
}

Table pair_table(std::span<const ComparedPair> pairs, const Sides& sides) {
  Table table = verdict_table(sides);
  table.add_columns({sides.before, sides.after}, CellKind::number);
  table.add_column("problem", CellKind::code);
  for (const auto& [results, change] : pairs) {
    add_verdict_row(table, change, {median_text(results.before), median_text(results.after), results.after->id});
  }
  return table;
}

// The largest changes first.
Table change_table(const Comparison& comparison, Verdict verdict) {
  std::vector<ComparedPair> pairs;
  std::ranges::copy_if(comparison.timed, std::back_inserter(pairs),
                       [&](const auto& pair) { return pair.change.verdict == verdict; });
  std::ranges::stable_sort(pairs, std::greater<>(),
                           [](const auto& pair) { return std::max(pair.change.ratio, 1 / pair.change.ratio); });
  return pair_table(pairs, old_and_new);
}

Table id_table(std::span<const Result* const> results) {
  Table table;
  table.add_column("problem", CellKind::code);
  for (const Result* result : results) table.rows.push_back({result->id});
  return table;
}

Table means_table(const Comparison& comparison) {
  Table table = verdict_table(old_and_new);
  table.add_column("problems", CellKind::number);
  table.add_columns({"by", "group"}, CellKind::code);
  for (const auto& [by, name, problems, change] : comparison.means) {
    // Any other group that holds every problem would repeat the first row.
    if (!table.rows.empty() && problems == comparison.timed.size()) continue;
    add_verdict_row(table, change, {std::to_string(problems), std::string(by), name});
  }
  return table;
}

Table before_and_after_table(std::span<const ResultPair> pairs, std::string (*text)(const Result&)) {
  Table table;
  table.add_columns({"old", "new"}, CellKind::text);
  table.add_column("problem", CellKind::code);
  for (const auto& [before, after] : pairs) table.rows.push_back({text(*before), text(*after), after->id});
  return table;
}

std::string whole_check_text(const Result& result) {
  const std::string text = result.check.is_relaxed() ? relaxation_text(result.check) : "full check";
  return result.isa_audited ? text : text + ", no ISA audit";
}

std::string headline_of(const Comparison& comparison) {
  std::string headline = fmt::format("{}: ", name_in(conclusion_names, comparison.conclusion()));
  for (const auto& [name, verdict] : verdict_names) headline += fmt::format("{} {}, ", comparison.count(verdict), name);
  headline += fmt::format("{} newly failing, {} missing", comparison.newly_failing.size(), comparison.missing.size());
  if (!comparison.less_accurate.empty()) headline += fmt::format(", {} less accurate", comparison.less_accurate.size());
  if (!comparison.less_checked.empty()) headline += fmt::format(", {} less checked", comparison.less_checked.size());
  if (!comparison.mistrusted.empty()) headline += fmt::format(", {} mistrusted", comparison.mistrusted.size());
  if (comparison.slower_means() != 0) headline += "; a geometric mean is slower";
  return headline;
}

}  // namespace

Document to_document(const Comparison& comparison) {
  const bool paired = comparison.pairing == Pairing::paired;
  Document document{headline_of(comparison)};
  document.remarks.push_back(
      fmt::format("A ratio is new time over old, so above 1 is slower{}. The threshold is {:g}%.",
                  paired ? "" : ", with the limit's own drift taken out", 100 * comparison.threshold));
  if (comparison.count(Verdict::inconclusive) != 0) {
    document.remarks.emplace_back(paired ? "A larger --budget settles more of what is inconclusive."
                                         : "benchjit ab OLD NEW settles what is inconclusive; so does repeating both "
                                           "runs in turns, and joining each side with benchjit merge.");
  }
  for (const std::string& warning : comparison.warnings) document.remarks.push_back("Warning: " + warning);
  document.sections = {
      {"Newly failing", failure_table(comparison.newly_failing), Colour::red},

      {"Less accurate", before_and_after_table(comparison.less_accurate, accuracy_text), Colour::red},

      {"Passing under a weaker check", before_and_after_table(comparison.less_checked, whole_check_text), Colour::red},
      {"Slower", change_table(comparison, Verdict::slower), Colour::red},
      {"Geometric means", means_table(comparison)},

      {"Missing: gone, or no longer run, checked or timed", id_table(comparison.missing), Colour::red},
      {"Still failing", failure_table(comparison.still_failing), Colour::red},
      {"Mistrusted", failure_table(comparison.mistrusted), Colour::yellow},
      {"Faster", change_table(comparison, Verdict::faster), Colour::green},
      {"No longer failing", id_table(comparison.fixed), Colour::green},
      {"Inconclusive", change_table(comparison, Verdict::inconclusive), Colour::yellow},
      {"Added", id_table(comparison.added)},
      {"Same", change_table(comparison, Verdict::same)},
  };
  return document;
}

Document to_document(const Speedups& speedups) {
  const Baseline& baseline = speedups.baseline;
  std::set<TargetKey> targets;
  for (const BaselineMean& mean : speedups.means) targets.insert(mean.target);
  Table means = verdict_table(baseline_and_other);
  means.add_columns({"speed", "problems"}, CellKind::number);
  means.add_columns({baseline.key.c_str(), "on"}, CellKind::code);
  for (const auto& [target, value, problems, change] : speedups.means) {
    add_verdict_row(means, change,
                    {speed_text(change.ratio, 1), std::to_string(problems), value, target_name(target, targets)});
  }
  Document document{fmt::format("Against {}={}: {} compared, {} failed", baseline.key, baseline.value,
                                counted(speedups.pairs.size(), "result"), speedups.failed.size())};
  document.remarks.emplace_back("A ratio is a time over the baseline's, so above 1 is slower.");
  if (speedups.unpaired != 0) {
    document.remarks.push_back(
        fmt::format("Left out, with no timed baseline: {}.", counted(speedups.unpaired, "result")));
  }
  if (speedups.lost_work) document.remarks.emplace_back("Warning: the report lacks work that was asked for.");
  document.sections = {
      {"Failed", failure_table(speedups.failed), Colour::red},
      {"Mistrusted", failure_table(speedups.mistrusted), Colour::yellow},
      {"Geometric means", std::move(means)},
      {"A newer ISA is slower than an older one", pair_table(speedups.newer_isa_slower, {"older", "newer"}),
       Colour::yellow},
      {"Each problem", pair_table(speedups.pairs, baseline_and_other)},
  };
  return document;
}

}  // namespace benchjit::driver
