// The ISAs and caches of the CPU that this process runs on.
#pragma once

#include <cstddef>
#include <optional>

#include "benchjit/isa.hpp"

namespace benchjit {

// Data cache sizes in bytes; 0 for a level that isn't there or isn't known.
struct Caches {
  std::size_t l1 = 0;
  std::size_t l2 = 0;
  std::size_t l3 = 0;

  std::size_t last() const { return l3 != 0 ? l3 : l2; }
};

// The CPU's best ISA. Empty on a CPU without SSE4.1.
std::optional<Isa> host_isa();
bool host_supports(Isa isa);
const Caches& host_caches();

}  // namespace benchjit
