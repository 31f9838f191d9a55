// benchjit compare
#include <stdexcept>

#include "driver/commands/verdict_output.hpp"
#include "driver/report/json/report_reader.hpp"

namespace benchjit::driver {

ExitStatus perform(const CompareRequest& request) {
  if (request.reports.size() != (request.baseline.empty() ? 2 : 1)) {
    throw std::invalid_argument("compare takes OLD.json NEW.json, or one report and --baseline=KEY=VALUE");
  }
  for (const std::string& input : request.reports) refuse_overwriting(input, request.verdicts.json_path);
  VerdictOutput output(request.verdicts);
  const auto status = [&](bool failed, bool lost_work) {
    return failed || (lost_work && !request.verdicts.allow_missing) ? ExitStatus::failure : ExitStatus::success;
  };
  if (!request.baseline.empty()) {
    const Baseline baseline = parse_baseline(request.baseline);
    const Report report = read_report(request.reports[0]);
    const Speedups speedups = find_speedups(report, baseline, output.threshold());
    output.present(speedups);
    return status(!speedups.failed.empty(), speedups.lost_work);
  }
  const std::vector<Report> reports = read_reports(request.reports);
  const Comparison comparison = compare_reports(reports[0], reports[1], output.threshold());
  output.present(comparison);
  return status(comparison.regressed(), comparison.lost_work());
}

}  // namespace benchjit::driver
