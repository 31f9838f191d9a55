#include "driver/harness/candidate.hpp"

#include <algorithm>

namespace benchjit::driver {

std::size_t most_scratch(const Candidates& candidates) {
  std::size_t most = 0;
  for (const Candidate* candidate : candidates) most = std::max(most, candidate->kernel->scratch_bytes());
  return most;
}

}  // namespace benchjit::driver
