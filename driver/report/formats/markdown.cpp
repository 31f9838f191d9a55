// A report as Markdown, for a CI step's summary.
#include <fmt/format.h>

#include <map>

#include "driver/report/formats/formats.hpp"
#include "driver/report/text/document.hpp"
#include "driver/report/text/target_summary.hpp"
#include "driver/report/text/wording.hpp"

namespace benchjit::driver {
namespace {

Table skip_table(std::span<const Result> results) {
  std::map<std::string_view, std::size_t> counts;
  for (const Result& result : results) {
    if (result.status == Status::skipped) ++counts[result.reason];
  }
  Table table{{{"results", CellKind::number}, {"reason"}}};
  for (const auto& [reason, count] : counts) table.rows.push_back({std::to_string(count), std::string(reason)});
  return table;
}

Table passed_table(std::span<const Result> results) {
  Table table{{{"problem", CellKind::code},
               {"impl", CellKind::code},
               {"median", CellKind::number},
               {"GB/s", CellKind::number},
               {"limit", CellKind::number}}};
  bool timed = false;
  for (const Result& result : results) {
    if (result.status != Status::passed && result.status != Status::listed) continue;
    const auto& timing = result.timing;
    timed |= timing.has_value();
    table.rows.push_back({result.id, result.impl, timing ? duration_text(timing->median_ns) : "",
                          timing ? fmt::format("{:.1f}", timing->gbps) : "",
                          timing && timing->limit_ns > 0 ? duration_text(timing->limit_ns) : ""});
  }
  if (!timed) table.columns.resize(2);
  return table;
}

}  // namespace

Table failure_table(std::span<const Result* const> failures) {
  Table table{{{"repro", CellKind::code}, {"cause"}}};
  for (const Result* result : failures) {
    std::string cause = cause_text(*result);
    const std::vector<std::string> findings = finding_lines(*result, 1);
    if (!findings.empty() && findings.front().find(cause) == std::string::npos) cause += "; " + findings.front();
    table.rows.push_back({repro_command(*result), std::move(cause)});
  }
  return table;
}

void write_markdown_report(Output& output, std::span<const Report> reports) {
  const Report& report = reports.back();
  TargetSummary targets;
  std::vector<const Result*> failures;
  for (const Result& result : report.results) {
    targets.add(result);
    if (result.status == Status::failed) failures.push_back(&result);
  }
  Document document{"benchjit: " + tally_text(tally(report.results))};
  if (!report.complete) document.remarks.emplace_back(incomplete_remark);
  document.remarks.push_back(fmt::format("{}; benchjit {}.", host_text(report.header.host), report.header.version));
  document.remarks.insert(document.remarks.end(), report.notes.begin(), report.notes.end());
  document.sections.push_back({"Failures", failure_table(failures)});
  document.sections.push_back({"By ISA", targets.table()});
  document.sections.push_back({"Skipped", skip_table(report.results)});
  document.sections.push_back({"Results", passed_table(report.results)});
  write_markdown(output, document);
}

}  // namespace benchjit::driver
