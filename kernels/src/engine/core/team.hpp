// When work is worth sharing among threads, and how the shares are run.
#pragma once

#include <omp.h>

#include <algorithm>
#include <cstdint>
#include <optional>

#include "engine/core/thresholds.hpp"

namespace benchjit::engine {

inline int shares_for(std::int64_t bytes, int threads) {
  return static_cast<int>(std::clamp<std::int64_t>(bytes / min_share_bytes, 1, threads));
}

// The OpenMP threads that a kernel's calls run on.
class Team {
 public:
  // Without a count, it is OpenMP's, and follows that down. Throws std::invalid_argument for one below 1.
  explicit Team(std::optional<int> threads);

  // The most that a call uses.
  int threads() const { return threads_; }

  // The team isn't made smaller for fewer shares: libgomp ends and restarts threads when its size changes.
  // The shares are the same whatever its size, and so are the results.
  template <class Work>
  void run_shares(int shares, const Work& work) const {
    const int size = shares == 1 ? 1 : enlist();
    if (size == 1) {
      for (int share = 0; share < shares; ++share) work(share);
      return;
    }
#pragma omp parallel num_threads(size)
    for (int share = omp_get_thread_num(); share < shares; share += omp_get_num_threads()) work(share);
  }

 private:
  // How many threads the call that is starting takes.
  int enlist() const;

  int threads_;
  bool follows_openmp_;
  int forks_at_creation_;
};

}  // namespace benchjit::engine
