// benchjit compare
#include <stdexcept>

#include "driver/commands/idleness.hpp"
#include "driver/commands/verdict_output.hpp"
#include "driver/report/json/report_reader.hpp"

namespace benchjit::driver {

ExitStatus perform(const CompareRequest& request) {
  if (request.reports.size() != (request.baseline.empty() ? 2 : 1)) {
    throw std::invalid_argument("compare takes OLD.json NEW.json, or one report and --baseline=KEY=VALUE");
  }
  for (const std::string& input : request.reports) refuse_overwriting(input, request.verdicts.json_path);
  VerdictOutput output(request.verdicts);
  if (!request.baseline.empty()) {
    const Baseline baseline = parse_baseline(request.baseline);
    const Report report = read_report(request.reports[0]);
    const Speedups speedups = find_speedups(report, baseline, output.threshold());
    output.present(speedups);
    return exit_status_for({!speedups.failed.empty(), speedups.lost_work}, request.verdicts.allow_missing);
  }
  const std::vector<Report> reports = read_reports(request.reports);
  const Comparison comparison = compare_reports(reports[0], reports[1], output.threshold());
  output.present(comparison);
  const bool may_be_idle = reports[1].header.is_one_of_many_shards() && !comparison.lost_work();
  const std::string idleness = may_be_idle ? "" : Idleness(reports[1].results).complaint();
  return exit_status_for({comparison.regressed(), comparison.lost_work(), idleness}, request.verdicts.allow_missing);
}

}  // namespace benchjit::driver
