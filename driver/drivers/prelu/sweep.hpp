// Takes the reference over a whole PReLU problem, on several threads.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <vector>

#include "driver/drivers/prelu/tensors.hpp"
#include "reference/ops/prelu.hpp"

namespace benchjit::driver {

// On several threads, in no order.
void for_each_strip_of(const reference::Layout& walked, const reference::Layout& partner,
                       const std::function<void(const reference::Strips&)>& visit);

class PreluSweep {
 public:
  using Visit = std::function<void(reference::Prelu& at_strip)>;

  PreluSweep(const PreluTensors& tensors, int threads);

  void for_each_strip(const Visit& visit);

  // The same, and it sums each slope's terms on the way, before each visit. The sums are laid out as the weights are.
  std::vector<reference::Sum> sum_terms(const reference::PreluInputs& inputs, const Visit& visit);

  // The most memory that `sum_terms` takes.
  std::size_t sums_bytes() const;

 private:
  template <class VisitOnThread>
  void sweep(int threads, const VisitOnThread& visit);
  int summing_threads() const;

  const PreluTensors& tensors_;
  int threads_;
  std::vector<std::unique_ptr<reference::Prelu>> by_thread_;
};

}  // namespace benchjit::driver
