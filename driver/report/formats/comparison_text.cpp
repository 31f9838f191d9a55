// Comparisons and speed-ups as tables.
#include <fmt/format.h>

#include <algorithm>

#include "driver/report/formats/comparison_formats.hpp"
#include "driver/report/formats/formats.hpp"
#include "driver/report/text/wording.hpp"

namespace benchjit::driver {
namespace {

Column figures(std::string title) { return {std::move(title), CellKind::number}; }
std::string ratio_text(double ratio) { return fmt::format("{:.3f}", ratio); }
std::string interval_text(double low, double high) {
  return high > 1000 * low ? "unbounded" : fmt::format("{:.3f} to {:.3f}", low, high);
}
std::string median_text(const Result* result) { return duration_text(result->timing->median_ns); }

// The largest changes first.
Table change_table(const Comparison& comparison, Verdict verdict) {
  std::vector<ComparedPair> pairs;
  std::ranges::copy_if(comparison.timed, std::back_inserter(pairs),
                       [&](const auto& pair) { return pair.change.verdict == verdict; });
  std::ranges::stable_sort(pairs, std::greater<>(),
                           [](const auto& pair) { return std::max(pair.change.ratio, 1 / pair.change.ratio); });
  Table table{{{"verdict"},
               figures("ratio"),
               figures("interval"),
               figures("old"),
               figures("new"),
               {"problem", CellKind::code}}};
  for (const auto& [results, change] : pairs) {
    table.rows.push_back({std::string(name_in(verdict_names, verdict)), ratio_text(change.ratio),
                          interval_text(change.interval.low, change.interval.high), median_text(results.before),
                          median_text(results.after), results.after->id});
  }
  return table;
}

Table id_table(std::span<const Result* const> results) {
  Table table{{{"problem", CellKind::code}}};
  for (const Result* result : results) table.rows.push_back({result->id});
  return table;
}

Table means_table(std::span<const GroupMean> means) {
  Table table{
      {{"by"}, {"group", CellKind::code}, figures("problems"), figures("ratio"), figures("interval"), {"verdict"}}};
  for (const auto& [by, name, problems, change] : means) {
    table.rows.push_back({std::string(by), name, std::to_string(problems), ratio_text(change.ratio),
                          interval_text(change.interval.low, change.interval.high),
                          std::string(name_in(verdict_names, change.verdict))});
  }
  return table;
}

Table speedup_table(std::span<const ComparedPair> pairs) {
  Table table{{figures("speed-up"),
               figures("interval"),
               {"verdict"},
               figures("baseline"),
               figures("time"),
               {"problem", CellKind::code}}};
  for (const auto& [results, change] : pairs) {
    table.rows.push_back({ratio_text(1 / change.ratio),
                          interval_text(1 / change.interval.high, 1 / change.interval.low),
                          std::string(name_in(verdict_names, change.verdict)), median_text(results.before),
                          median_text(results.after), results.after->id});
  }
  return table;
}

}  // namespace

Document to_document(const Comparison& comparison) {
  Document document{fmt::format("{}: ", comparison.regressed() ? "Regression" : "No regression")};
  for (const auto& [name, verdict] : verdict_names) {
    document.headline += fmt::format("{} {}, ", comparison.count(verdict), name);
  }
  document.headline +=
      fmt::format("{} newly failing, {} missing", comparison.newly_failing.size(), comparison.missing.size());
  if (comparison.slower_means() != 0) {
    document.headline += "; slower in " + counted(comparison.slower_means(), "geometric mean");
  }
  document.remarks.push_back(
      fmt::format("A ratio is new time over old, with the memory limit's own drift taken out. The threshold is {:g}%.",
                  100 * comparison.threshold));
  if (comparison.count(Verdict::inconclusive) != 0) {
    document.remarks.emplace_back(
        "To settle what is inconclusive, repeat the old and the new run in turns (ten times, or twice as "
        "often as now), join each side with benchjit merge, and compare again.");
  }
  for (const std::string& warning : comparison.warnings) document.remarks.push_back("Warning: " + warning);
  document.sections.push_back({"Newly failing", failure_table(comparison.newly_failing), Colour::red});
  document.sections.push_back({"Slower", change_table(comparison, Verdict::slower), Colour::red});
  document.sections.push_back({"Geometric means", means_table(comparison.means)});
  document.sections.push_back({"Missing", id_table(comparison.missing), Colour::yellow});
  document.sections.push_back({"Faster", change_table(comparison, Verdict::faster), Colour::green});
  document.sections.push_back({"No longer failing", id_table(comparison.fixed), Colour::green});
  document.sections.push_back({"Inconclusive", change_table(comparison, Verdict::inconclusive), Colour::yellow});
  document.sections.push_back({"Added", id_table(comparison.added)});
  document.sections.push_back({"Same", change_table(comparison, Verdict::same)});
  return document;
}

Document to_document(const Speedups& speedups) {
  Table means{{{"ISA", CellKind::code},
               {"backend", CellKind::code},
               figures("threads"),
               figures("problems"),
               figures("speed-up")}};
  for (const auto& [target, mean] : speedups.means) {
    means.rows.push_back({target.isa, target.backend, std::to_string(target.threads), std::to_string(mean.count()),
                          ratio_text(mean.value())});
  }
  Table inversions{{figures("times as long"),
                    {"as on", CellKind::code},
                    figures("there"),
                    figures("here"),
                    {"problem", CellKind::code}}};
  for (const auto& [results, change] : speedups.newer_isa_slower) {
    inversions.rows.push_back({ratio_text(change.ratio), results.before->isa, median_text(results.before),
                               median_text(results.after), results.after->id});
  }
  Document document{
      fmt::format("Speed-up over {}: {} compared", speedups.baseline, counted(speedups.pairs.size(), "result"))};
  if (speedups.unpaired != 0) {
    document.remarks.push_back(
        fmt::format("Left out, with no timed baseline: {}.", counted(speedups.unpaired, "result")));
  }
  document.sections.push_back({"Geometric means", std::move(means)});
  document.sections.push_back({"A newer ISA is slower than an older one", std::move(inversions), Colour::yellow});
  document.sections.push_back({"Each problem", speedup_table(speedups.pairs)});
  return document;
}

}  // namespace benchjit::driver
