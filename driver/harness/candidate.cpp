#include "driver/harness/candidate.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace benchjit::driver {

void Candidate::record(Findings findings) {
  if (!findings.violations.empty()) {
    fail(findings.violations.front().detail);
  } else if (findings.mismatches.count > 0) {
    fail(fmt::format("{} of {} values are wrong", findings.mismatches.count, findings.mismatches.compared));
  }
  result.mismatches = std::move(findings.mismatches);
  if (findings.violations.empty() && result.mismatches.count > 0) result.mismatches.covered_by = findings.covered_by;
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
