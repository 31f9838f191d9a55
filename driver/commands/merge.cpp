// benchjit merge
#include "driver/report/analysis/merge.hpp"

#include <stdexcept>

#include "driver/base/text.hpp"
#include "driver/commands/requests.hpp"
#include "driver/commands/write_whole.hpp"
#include "driver/report/json/report_reader.hpp"
#include "driver/report/json/report_writer.hpp"

namespace benchjit::driver {

ExitStatus perform(const MergeRequest& request) {
  const Report merged = merge_reports(read_reports(request.reports));
  write_whole(request.output_path, [&](Output& output) { write_report(output, merged); });
  for (const std::string& note : merged.notes) warn(printable(note));
  const Tally counts = tally(merged.results);
  if (counts.missing != 0) warn(counted(counts.missing, "result") + " couldn't run on any of the machines");
  const bool lost_work = !merged.complete || counts.missing != 0;
  if (!lost_work && counts.tests != 0 && counts.skipped == counts.tests) {
    throw std::invalid_argument("every problem was skipped");
  }
  return lost_work && !request.allow_missing ? ExitStatus::failure : ExitStatus::success;
}

}  // namespace benchjit::driver
