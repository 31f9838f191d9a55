#include "driver/harness/candidate.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace benchjit::driver {

void record_findings(Result& result, Findings findings) {
  const auto fail = [&](std::string reason) {
    result.status = Status::failed;
    result.reason = std::move(reason);
    result.timing.reset();
  };
  if (!findings.violations.empty()) {
    fail(findings.violations.front().detail);
  } else if (findings.mismatches.count > 0) {
    fail(fmt::format("{} of {} values are wrong", findings.mismatches.count, findings.mismatches.compared));
  }
  result.mismatches = std::move(findings.mismatches);
  const bool may_be_covered = findings.violations.empty() && result.mismatches.count > 0;
  result.mismatches.covered_by = may_be_covered ? findings.covered_by : std::nullopt;
  result.violations = std::move(findings.violations);
}

void record_violation(Result& result, Violation violation) {
  result.status = Status::failed;
  result.reason = violation.detail;
  result.violations.push_back(std::move(violation));
}

std::size_t most_scratch(const Candidates& candidates) {
  std::size_t most = 0;
  for (const Candidate* candidate : candidates) most = std::max(most, candidate->kernel->scratch_bytes());
  return most;
}

}  // namespace benchjit::driver
