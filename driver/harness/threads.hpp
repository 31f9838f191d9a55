// OpenMP's threads while kernels are checked and timed: where they run, how they wait, and what state they are left in.
#pragma once

#include <sched.h>

#include <latch>
#include <thread>
#include <vector>

#include "driver/model/findings.hpp"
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

// Whether a call starts parallel regions of its own.
bool starts_own_team(const Target& target);

// Wakes the team and gives each thread the default MXCSR. A thread that had to be woken by the call itself would find
// a small problem already done, and no race would show.
void gather_team(int threads);

// Reports a thread that was left with another MXCSR.
void inspect_team(int threads, Findings& findings);

// Keeps waiting threads from burning cores that they share with other work.
// libgomp's threads spin for milliseconds at each barrier. That suits timing, but beside other busy processes it makes
// checking ten times slower. The spin count is read from the environment alone, before main. Its manual gives one
// other way: it spins only briefly while it has more threads than CPUs. So this keeps a spare team asleep.
class BriefSpinning {
 public:
  BriefSpinning()
      : sleeper_([this] {
#pragma omp parallel num_threads(2)
          finished_.wait();
        }) {
  }

  BriefSpinning(const BriefSpinning&) = delete;
  BriefSpinning& operator=(const BriefSpinning&) = delete;
  ~BriefSpinning() { finished_.count_down(); }

 private:
  std::latch finished_{1};
  std::jthread sleeper_;
};

}  // namespace benchjit::driver
