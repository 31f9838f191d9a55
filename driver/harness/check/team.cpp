#include "driver/harness/check/team.hpp"

#include <fmt/format.h>
#include <xmmintrin.h>

#include <atomic>

#include "driver/base/stopwatch.hpp"
#include "driver/harness/plugin.hpp"

namespace benchjit::driver {

bool starts_own_team(const Target& target) {
  return target.plugin != nullptr && target.plugin->uses_openmp() && target.threads > 1;
}

void gather_team(int threads) {
  // Bounded, since threads that share a CPU can't all be running.
  constexpr double patience_ns = 200e3;
  std::atomic<int> arrived = 0;
#pragma omp parallel num_threads(threads)
  {
    _mm_setcsr(_MM_MASK_MASK);
    ++arrived;
    for (const Stopwatch waiting; arrived < threads && waiting.ns() < patience_ns;) {
    }
  }
}

void inspect_team(int threads, Findings& findings) {
  std::atomic<unsigned> changed_to = _MM_MASK_MASK;
#pragma omp parallel num_threads(threads)
  if (const unsigned control = _mm_getcsr() & ~unsigned{_MM_EXCEPT_MASK}; control != _MM_MASK_MASK) {
    changed_to = control;
    _mm_setcsr(_MM_MASK_MASK);
  }
  if (changed_to == _MM_MASK_MASK) return;
  findings.add_violation(ViolationKind::abi,
                         fmt::format("MXCSR's control bits changed from {:#06x} to {:#06x} on a worker thread",
                                     _MM_MASK_MASK, changed_to.load()));
}

}  // namespace benchjit::driver
