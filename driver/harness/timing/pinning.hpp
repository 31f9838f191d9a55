// Keeps OpenMP's threads on one CPU each while kernels are timed.
#pragma once

#include <sched.h>

#include <vector>

namespace benchjit::driver {

// Does nothing where OMP_PROC_BIND has done it already. The threads are set free again at the end.
class Pinning {
 public:
  Pinning();
  Pinning(const Pinning&) = delete;
  Pinning& operator=(const Pinning&) = delete;
  ~Pinning();

  // Call it before each turn: OpenMP replaces threads when a team changes size.
  void pin(int threads);

 private:
  cpu_set_t allowed_{};
  std::vector<int> cpus_;  // The current one first, and a core's second hardware thread after all the first ones.
  int largest_team_ = 1;
};

}  // namespace benchjit::driver
