#include "driver/model/findings.hpp"

#include <fmt/format.h>

namespace benchjit::driver {
namespace {

Findings take_findings(Result& result) {
  const std::optional<Allowances> cover = result.mismatches.covered_by;
  return {std::move(result.mismatches), std::move(result.violations), cover};
}

}  // namespace

void record_findings(Result& result, Findings findings) {
  const Mismatches& wrong = findings.mismatches;
  if (!findings.violations.empty()) {
    result.conclude(Status::failed, findings.violations.front().detail);
  } else if (wrong.count > 0) {
    result.conclude(Status::failed, fmt::format("{} of {} values are wrong", wrong.count, wrong.compared));
  }
  const bool may_be_covered = findings.violations.empty() && wrong.count > 0;
  result.mismatches = std::move(findings.mismatches);
  result.mismatches.covered_by = may_be_covered ? findings.covered_by : std::nullopt;
  result.violations = std::move(findings.violations);
}

void record_violation(Result& result, Violation violation) {
  result.conclude(Status::failed, violation.detail);
  result.violations.push_back(std::move(violation));
}

void join_sweep(Result& whole, Result part) {
  const std::uint64_t inputs_of_both = whole.swept().inputs + part.swept().inputs;
  if (whole.accuracy && part.accuracy) whole.accuracy->join(*part.accuracy);
  if (!whole.accuracy) whole.accuracy = std::move(part.accuracy);
  const ErrorSummary swept = whole.swept();
  // Each part would repeat a violation.
  if (!whole.violations.empty()) part.violations.clear();
  Findings findings = take_findings(whole);
  const bool is_repeat = swept.inputs < inputs_of_both;
  if (!is_repeat) findings.append(take_findings(part));
  // A repeat may have done worse.
  if (findings.violations.empty() && swept.wrong > findings.mismatches.count) {
    findings.mismatches.count = swept.wrong;
    findings.mismatches.compared = swept.inputs;
  }
  record_findings(whole, std::move(findings));
}

}  // namespace benchjit::driver
