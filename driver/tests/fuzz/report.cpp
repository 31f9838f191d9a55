// Saved reports, through merging, comparing and every format.
#include "driver/report/analysis/merge.hpp"
#include "driver/report/formats/formats.hpp"
#include "driver/report/json/saved_report.hpp"
#include "driver/tests/fuzz/fuzzing.hpp"

void benchjit::driver::fuzzing::fuzz(std::string_view input) {
  std::vector<Report> reports;
  try {
    reports.assign(2, read_report(file_with(input)));
  } catch (const std::invalid_argument&) {
    return;
  }
  Output nowhere("/dev/null");
  reports[1] = merge_reports(reports);
  for (const Format& format : format_table) format.write(nowhere, reports);
  const Comparison comparison = compare_reports(reports[0], reports[1], 0.05);
  write_plain(nowhere, to_document(comparison));
  require(comparison.newly_failing.empty() && comparison.missing.empty());
}
