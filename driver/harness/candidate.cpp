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
  result.violations = std::move(findings.violations);
}

std::size_t most_scratch(const Candidates& candidates) {
  std::size_t most = 0;
  for (const Candidate* candidate : candidates) most = std::max(most, candidate->kernel->scratch_bytes());
  return most;
}

}  // namespace benchjit::driver
