// benchjit merge
#include "driver/report/analysis/merge.hpp"

#include <algorithm>

#include "driver/base/text.hpp"
#include "driver/commands/idleness.hpp"
#include "driver/commands/requests.hpp"
#include "driver/commands/write_whole.hpp"
#include "driver/report/json/report_reader.hpp"
#include "driver/report/json/report_writer.hpp"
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

}  // namespace

ExitStatus perform(const MergeRequest& request) {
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

}  // namespace benchjit::driver
