#include "driver/base/parallel.hpp"

#include <omp.h>
#include <xmmintrin.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "driver/base/resources.hpp"

namespace benchjit::driver {

namespace {

// A plugin may have left flush-to-zero on in any thread. Loading a library built with -ffast-math is enough.
void with_default_arithmetic(const std::function<void(const Share&)>& work, const Share& share) {
  _mm_setcsr(_MM_MASK_MASK);
  work(share);
}

// OpenMP ignores a cgroup's CPU quota, and more threads than the quota allows would spend most of their time suspended.
int threads_wanted() {
  const auto threads = static_cast<double>(omp_get_max_threads());
  if (std::getenv("OMP_NUM_THREADS") != nullptr) return static_cast<int>(threads);
  return static_cast<int>(std::min(threads, std::ceil(cgroup_cpus().value_or(threads))));
}

}  // namespace

int granted_threads(int asked) {
  omp_set_dynamic(0);
  return omp_get_max_active_levels() == 0 ? 1 : std::min(asked, omp_get_thread_limit());
}

int default_threads() {
  static const int threads = granted_threads(threads_wanted());
  return threads;
}

WithoutThreads::WithoutThreads() : levels_(omp_get_max_active_levels()) { omp_set_max_active_levels(0); }
WithoutThreads::~WithoutThreads() { omp_set_max_active_levels(levels_); }

void in_parallel(std::size_t count, std::size_t item_bytes, const std::function<void(const Share&)>& work,
                 int max_threads) {
  constexpr std::size_t least_share_bytes = std::size_t{128} * 1024;
  // Each thread takes several shares, so that one that loses its CPU for a while delays the others little.
  const std::size_t most_shares = 8 * static_cast<std::size_t>(max_threads);
  const std::size_t shares = std::min({count * item_bytes / least_share_bytes, most_shares, count});
  if (shares < 2 || max_threads < 2) {
    if (count > 0) with_default_arithmetic(work, {0, count, 0});
    return;
  }
#pragma omp parallel for schedule(dynamic) num_threads(max_threads)
  for (std::size_t share = 0; share < shares; ++share) {
    const auto boundary = [&](std::size_t index) { return count / shares * index + std::min(index, count % shares); };
    with_default_arithmetic(work,
                            {boundary(share), boundary(share + 1), static_cast<std::size_t>(omp_get_thread_num())});
  }
}

}  // namespace benchjit::driver
