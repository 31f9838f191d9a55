// Decides whether a routine's result should bypass the caches.
#pragma once

#include <cstdint>
#include <span>

#include "engine/plan/plan.hpp"

namespace benchjit::engine {

// For a step over `elements`. Every store of the routine must lie a multiple of `spacing` elements from the start of
// its stretch. Without alignments if the result should stay in the caches.
Streaming streaming_for(std::span<const Binding> bindings, std::int64_t elements, const Walk& walk,
                        std::int64_t spacing, int vector_bytes, const Machine& machine);

}  // namespace benchjit::engine
