// benchjit compare, merge and report: the commands that read saved reports.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <filesystem>

#include "driver/base/output.hpp"
#include "driver/base/text.hpp"
#include "driver/base/values.hpp"
#include "driver/commands/commands.hpp"
#include "driver/commands/verdict_output.hpp"
#include "driver/report/analysis/merge.hpp"
#include "driver/report/formats/formats.hpp"
#include "driver/report/json/saved_report.hpp"
#include "driver/report/text/wording.hpp"

namespace benchjit::driver {
namespace {

void print_failures(std::span<const Result* const> failures) {
  constexpr std::size_t most_shown = 10;
  write_whole("/dev/stderr", [&](Output& output) {
    for (const Result* result : failures.first(std::min(failures.size(), most_shown))) {
      output.print("FAILED ({}) {}\n", cause_text(*result), printable(repro_command(*result)));
    }
    output.print("benchjit: the merged report has {}\n", counted(failures.size(), "failed result"));
  });
}

const Format& chosen_format(const Request& request) {
  if (!request.report_format.empty()) return parse_named("format", request.report_format, format_table);
  const std::string extension = lower_case(std::filesystem::path(request.output_path).extension().native());
  const auto* const format = std::ranges::find(format_table, extension, &Format::extension);
  if (format == format_table.end()) reject("report needs --format={}", fmt::join(names_of(format_table), "|"));
  return *format;
}

}  // namespace

ExitStatus compare_command(const Request& request) {
  if (request.reports.size() != (request.baseline.empty() ? 2 : 1)) {
    reject("compare takes OLD.json NEW.json, or one report and --baseline=KEY=VALUE");
  }
  for (const std::string& input : request.reports) refuse_overwriting(input, request.json_path);
  VerdictOutput output(request);
  if (!request.baseline.empty()) {
    const Baseline baseline = parse_baseline(request.baseline);
    const Report report = read_report(request.reports[0]);
    const Speedups speedups = find_speedups(report, baseline, output.threshold());
    output.present(speedups);
    return exit_status_for({!speedups.failed.empty(), speedups.lost_work}, request.allow_missing);
  }
  const std::vector<Report> reports = read_reports(request.reports);
  const Comparison comparison = compare_reports(reports[0], reports[1], output.threshold());
  output.present(comparison);
  const bool may_be_idle = reports[1].header.is_one_of_many_shards() && !comparison.lost_work();
  const std::string idleness = may_be_idle ? "" : Idleness(reports[1].results).complaint();
  return exit_status_for({comparison.regressed(), comparison.lost_work(), idleness}, request.allow_missing);
}

ExitStatus merge_command(const Request& request) {
  const Report merged = merge_reports(read_reports(request.reports));
  write_whole(request.output_path, [&](Output& output) { write_report(output, merged); });
  for (const std::string& note : merged.notes) warn(printable(note));
  const Tally counts = tally(merged.results);
  if (counts.missing != 0) warn(counted(counts.missing, "result") + " couldn't run on any of the machines");
  if (counts.mistrusted != 0) warn(counted(counts.mistrusted, "mistrusted result"));
  if (counts.failed != 0) print_failures(results_with(Status::failed, merged.results));
  return exit_status_for({.failed = counts.failed != 0,
                          .lost_work = !merged.complete || counts.missing != 0,
                          .idleness = Idleness(merged.results).complaint()},
                         request.allow_missing);
}

ExitStatus report_command(const Request& request) {
  const Format& format = chosen_format(request);
  if (request.reports.size() > 1 && !format.shows_trends) {
    reject("{} takes one report; benchjit merge joins several, and html shows their trend", format.name);
  }
  for (const std::string& input : request.reports) refuse_overwriting(input, request.output_path);
  const std::vector<Report> reports = read_reports(request.reports);
  write_whole(request.output_path, [&](Output& output) { format.write(output, reports); });
  return ExitStatus::success;
}

}  // namespace benchjit::driver
