// Keeps OpenMP's waiting threads from burning cores that they share with other work.
#pragma once

#include <latch>
#include <thread>

namespace benchjit::driver {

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
