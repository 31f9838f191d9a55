// benchjit merge
#include "driver/report/analysis/merge.hpp"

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
  return ExitStatus::success;
}

}  // namespace benchjit::driver
