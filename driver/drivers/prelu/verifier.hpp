// Compares a PReLU kernel's outputs with the reference, element by element.
#pragma once

#include <cstddef>
#include <vector>

#include "driver/drivers/prelu/sweep.hpp"
#include "driver/drivers/prelu/tensors.hpp"
#include "driver/model/findings.hpp"

namespace benchjit::driver {

// What it computes for the first kernel of a pass serves the others: the sums always, and the rest given a memo.
class PreluVerifier {
 public:
  explicit PreluVerifier(const PreluTensors& tensors);

  void inputs_changed() {
    has_verified_ = false;
    sums_ = std::vector<reference::Sum>();
  }

  void verify(const Pass& pass, const Buffers& buffers, Findings& findings);
  std::size_t working_bytes() const;
  std::size_t memo_bytes() const;

 private:
  const PreluTensors& tensors_;
  PreluSweep sweep_;
  bool has_verified_ = false;  // These inputs.
  std::vector<reference::Sum> sums_;
};

}  // namespace benchjit::driver
