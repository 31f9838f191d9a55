// A report as Markdown, for a CI step's summary.
#include <fmt/format.h>

#include <algorithm>

#include "driver/report/formats/formats.hpp"
#include "driver/report/text/summary.hpp"
#include "driver/report/text/table.hpp"
#include "driver/report/text/wording.hpp"

namespace benchjit::driver {
namespace {

Table passed_table(std::span<const Result> results) {
  Table table;
  table.add_columns({"problem", "impl"}, CellKind::code);
  table.add_column("outcome");
  const bool timed = std::ranges::any_of(results, [](const Result& result) { return result.timing.has_value(); });
  if (timed)
    table.add_columns({"median", "GB/s", "operations", "GFLOP/s", "time / limit", "packing"}, CellKind::number);
  for (const Result& result : results) {
    if (!result.is_faultless() && result.status != Status::listed) continue;
    std::string outcome(outcome_name(result));
    if (const std::string caveats = caveats_text(result); !caveats.empty()) outcome += ": " + caveats;
    const Timing timing = result.timing.value_or(Timing{});
    table.rows.push_back({result.id, result.impl, outcome, result.timing ? duration_text(timing.median_ns) : "",
                          figure_text(timing.gbps, 1), figure_text(static_cast<double>(timing.operations), 0),
                          figure_text(timing.gflops, 1), figure_text(times_the_limit(timing), 2),
                          timing.pack_ns > 0 ? duration_text(timing.pack_ns) : ""});
  }
  for (const char* title : {"operations", "GFLOP/s", "packing"}) table.drop_if_blank(title);
  return table;
}

}  // namespace

std::vector<std::string> coverage_remarks(const Report& report) {
  if (!report.complete) return {std::string(incomplete_remark)};
  if (!report.header.is_one_of_many_shards()) return {};
  const Shard& shard = report.header.shards[0];
  return {fmt::format("This is only shard {} of {}; benchjit merge joins them.", shard.index, shard.count)};
}

Table failure_table(std::span<const Result* const> failures) {
  Table table;
  table.add_column("repro", CellKind::code);
  table.add_column("cause");
  for (const Result* result : failures) {
    std::string cause = cause_text(*result);
    const std::vector<std::string> findings = finding_lines(*result, 1);
    // Of several violations, the first stands for all.
    for (const std::string& line : std::span(findings).first(result->violations.empty() ? findings.size() : 1)) {
      if (line.find(cause) == std::string::npos) cause += "; " + line;
    }
    table.rows.push_back({repro_command(*result), std::move(cause)});
  }
  return table;
}

void write_markdown_report(Output& output, std::span<const Report> reports) {
  const Report& report = reports.back();
  const Summary summary(report.results);
  Document document{"benchjit: " + tally_text(tally(report.results))};
  document.remarks = coverage_remarks(report);
  if (const std::string totals = summary.weighted_totals(); !totals.empty()) document.remarks.push_back(totals);
  document.remarks.push_back(fmt::format("{}; benchjit {}.", host_text(report.header.host), report.header.version));
  document.remarks.insert(document.remarks.end(), report.notes.begin(), report.notes.end());
  document.sections = {
      {"Failures", failure_table(results_with(Status::failed, report.results))},
      {"Mistrusted", failure_table(results_with(Status::mistrusted, report.results))},
      {"By driver and ISA", summary.counts()},
      {"Accuracy", summary.accuracies()},
      {std::string(means_caption), summary.means()},
      {"Skipped", summary.skips(100)},
      {"Results", passed_table(report.results)},
  };
  write_markdown(output, document);
}

}  // namespace benchjit::driver
