// Decides how many shares to cut work into, one for each thread, and runs them.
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

// The first of `count` items that a share takes. As in OpenMP's static schedule, the first shares take those that are
// left over. A thread then finds in its own cache what it wrote in such a loop, and the caller's thread starts first.
inline std::int64_t start_of_share(std::int64_t count, int share, int shares) {
  return count / shares * share + std::min<std::int64_t>(share, count % shares);
}

// The OpenMP threads that a kernel's calls run on.
class Team {
 public:
  // Without a count, the team takes OpenMP's, and shrinks if that is lowered later. Throws std::invalid_argument for a
  // count below 1.
  explicit Team(std::optional<int> threads);

  // The most threads that a call uses.
  int threads() const { return threads_; }

  // Calls `work(share)` for each share. Two shares or more start the whole team, since libgomp ends and restarts
  // threads when a team's size changes. A smaller team runs the same shares, so it gives the same results.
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
  // Returns how many threads to use for the call that is starting.
  int enlist() const;

  int threads_;
  bool follows_openmp_;
  int forks_at_creation_;
};

}  // namespace benchjit::engine
