// Keeps OpenMP's threads on one CPU each while kernels are checked and timed.
#pragma once

#include <sched.h>

#include <vector>

#include "driver/model/trial.hpp"

namespace benchjit::driver {

// Whether the threads that a kernel uses, if any, are OpenMP's.
bool threads_are_openmps(const Target& target);

// OMP_PROC_BIND binds a program's first thread to one place, which is then all that a program started from it sees.
void unbind_this_thread();

// Does nothing where OMP_PROC_BIND has done it already, or forbids it. The threads are set free again at the end.
class Pinning {
 public:
  Pinning();
  Pinning(const Pinning&) = delete;
  Pinning& operator=(const Pinning&) = delete;
  ~Pinning();

  // Call it before each turn: OpenMP replaces threads when a team changes size.
  void pin(int threads);

  // The same, unless the kernel starts threads of its own, which would all inherit this thread's one CPU.
  void pin_for(const Target& target);

 private:
  cpu_set_t allowed_{};
  std::vector<int> cpus_;  // The current one first, and a core's second hardware thread after all the first ones.
  int largest_team_ = 1;
};

}  // namespace benchjit::driver
