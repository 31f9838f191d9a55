// Decides whether a routine's result should bypass the caches, or be written by the CPU's string instruction.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "engine/plan/plan.hpp"

namespace benchjit::engine {

// What a routine's stores are like.
struct Stores {
  std::vector<Position> strides;  // Those that lead from the start of a stretch to where its stores start.
  int vector_bytes;
  bool in_order;  // Stores that bypass the caches are slow unless they follow one another, or fill whole lines.
};

// For a step over `elements`. Without alignments if the result should stay in the caches.
Streaming streaming_for(std::span<const Binding> bindings, std::int64_t elements, const Walk& walk, Stores stores,
                        const Machine& machine);

// For a routine that copies. The string instruction writes whole lines without reading them first, which beats vector
// stores once the tensors outgrow the first cache.
bool suits_string_move(const Routine& routine, const Machine& machine);

}  // namespace benchjit::engine
