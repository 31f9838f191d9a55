#include "engine/plan/streaming.hpp"

#include <algorithm>
#include <numeric>

namespace benchjit::engine {

Streaming streaming_for(std::span<const Binding> bindings, std::int64_t elements, const Walk& walk, Stores stores,
                        const Machine& machine) {
  Streaming streaming;
  int results = 0;
  std::int64_t bytes_read = 0;
  for (const Binding& binding : bindings) {
    if (binding.reach != Reach::dense && binding.reach != Reach::followed) continue;
    if (binding.use == Use::result) {
      streaming.result = binding.view;
      ++results;
    } else if (std::ranges::count(streaming.inputs, binding.view) == 0) {
      streaming.inputs.push_back(binding.view);
      bytes_read += elements * bytes_of(binding.view.type);
    }
  }
  // A temporary is read again soon.
  if (results != 1 || streaming.result.buffer < first_argument_buffer) return {};

  // The last cache is shared: beside inputs of this size, results no longer stay in it. A team waits a little longer,
  // since the cache's bandwidth grows with threads and memory's doesn't.
  const auto last_cache = static_cast<std::int64_t>(machine.caches.last());
  const std::int64_t sixteenths = machine.threads == 1 ? 6 : 7;
  const int result_bytes = bytes_of(streaming.result.type);
  if (last_cache == 0 || std::max(bytes_read, elements * result_bytes) <= last_cache / 16 * sixteenths) return {};

  std::int64_t spacing = stores.spacing;
  if (walk.length > walk.stretch) spacing = std::gcd(spacing, walk.stretch);
  for (const Loop& loop : walk.loops) spacing = std::gcd(spacing, loop.stride.a);
  // The best that the walk allows, and the least that streams, which is what malloc gives.
  const int least = stores.in_order ? 16 : cache_line;
  const auto best = static_cast<int>(std::gcd(spacing * result_bytes, std::max(stores.vector_bytes, least)));
  if (best > least) streaming.alignments.push_back(best);
  if (best >= least) streaming.alignments.push_back(least);
  return streaming;
}

}  // namespace benchjit::engine
