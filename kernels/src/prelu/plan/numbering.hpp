// Numbers the slots: the source's axes along which the slope varies, packed.
#pragma once

#include <cstdint>

#include "benchjit/prelu.hpp"
#include "prelu/plan/axes.hpp"

namespace benchjit::prelu {

struct Slots {
  Axes of_source;  // The source's axes, with their strides in slots as `b`.
  Axes axes;       // The table of slots as a tensor of its own.
  std::int64_t count = 1;
  bool match_weights = false;  // Each weight's offset is its slot.
};

Slots number_slots(const PreluDesc& desc);

}  // namespace benchjit::prelu
