// When work is worth sharing among threads, and how the shares are run.
#pragma once

#include <omp.h>

#include <algorithm>
#include <cstdint>

namespace benchjit::engine {

// Waking a thread costs about as much as moving this many bytes through a core's own cache.
inline constexpr std::int64_t min_share_bytes = std::int64_t{224} << 10;

inline int shares_for(std::int64_t bytes, int threads) {
  return static_cast<int>(std::clamp<std::int64_t>(bytes / min_share_bytes, 1, threads));
}

// The team is always of `threads`, even for fewer shares: libgomp ends and restarts threads when its size changes.
// The shares are the same whatever team OpenMP grants, and so are the results.
template <class Work>
void run_shares(int shares, int threads, const Work& work) {
  if (shares == 1) return work(0);
#pragma omp parallel num_threads(threads)
  for (int share = omp_get_thread_num(); share < shares; share += omp_get_num_threads()) work(share);
}

}  // namespace benchjit::engine
