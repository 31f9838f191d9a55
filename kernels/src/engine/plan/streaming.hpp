// Decides whether a routine's result should stream (bypass the caches), or be copied by `rep movsb`.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "engine/plan/plan.hpp"

namespace benchjit::engine {

// What a routine's stores are like.
struct Stores {
  std::vector<Position> strides;  // The distances from a stretch's start to its stores, which limit their alignment.
  int vector_bytes;
  // Whether the stores follow one another in memory. If not, streaming is fast only if each fills a cache line.
  bool in_order;
  std::int64_t padding = 0;  // How many zeros the result has beside the elements that are read.
};

// Plans streaming for a step over `elements`. There are no alignments if the result should stay in the caches.
Streaming streaming_for(std::span<const Binding> bindings, std::int64_t elements, const Walk& walk, Stores stores,
                        const Machine& machine);

// Whether a routine that only copies should use `rep movsb`. That writes whole lines without reading them first, which
// beats vector stores once the tensors outgrow L1.
bool suits_string_move(const Routine& routine, const Machine& machine);

// Whether tensors of these sizes mostly come from memory and go back to it.
bool crowds_last_cache(std::int64_t bytes_read, std::int64_t bytes_written, const Machine& machine);

}  // namespace benchjit::engine
