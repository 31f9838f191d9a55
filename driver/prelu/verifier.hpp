// Compares a PReLU kernel's outputs with the reference, element by element.
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "driver/check/findings.hpp"
#include "driver/prelu/sweep.hpp"
#include "driver/prelu/tensors.hpp"

namespace benchjit::driver {

// The expected values of a strip are computed again for each kernel, which is quicker than fetching them from memory.
// Sums are kept.
class PreluVerifier {
 public:
  explicit PreluVerifier(const PreluTensors& tensors);

  void inputs_changed() { sums_.reset(); }
  void verify(const Pass& pass, const Buffers& buffers, Findings& findings);
  std::size_t working_bytes() const;

 private:
  const PreluTensors& tensors_;
  PreluSweep sweep_;
  std::optional<std::vector<reference::Sum>> sums_;
};

}  // namespace benchjit::driver
