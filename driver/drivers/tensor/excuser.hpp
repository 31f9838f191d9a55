// Says of a value that the rule rejects how far off it is, and which allowances would excuse it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>

#include "driver/drivers/tensor/reach.hpp"
#include "driver/model/deviations.hpp"

namespace benchjit::driver {

// The number of values from one to the other. None for a NaN, or for two zeros.
std::optional<std::uint64_t> ulps_between(const reference::Number& a, const reference::Number& b);

// Without excuses.
Deviation measure(reference::Number got, const reference::Allowed& allowed);

class Excuser {
 public:
  Excuser(const TensorOperation& operation, const reference::Oracle& oracle, const Pass& pass, const Buffers& buffers,
          reference::Conventions conventions);

  // Each is for the element `place` of the strip that `walk` is at.
  bool is_outside(std::size_t output, const reference::Walk& walk, std::size_t place) {
    return outside_.reaches(output, walk, place);
  }

  void add_excuses(std::size_t output, const reference::Walk& walk, std::size_t place, reference::Number got,
                   const reference::Allowed& allowed, Deviation& deviation);

 private:
  const Pass& pass_;
  bool takes_masks_;
  std::unique_ptr<reference::Oracle> flushing_;  // With subnormal values read as zero, and flushed between steps.
  Reach nonfinite_;
  Reach subnormal_;
  Reach outside_;
};

}  // namespace benchjit::driver
