#include "engine/plan/streaming.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

namespace benchjit::engine {

// The last cache is shared, so once the inputs or the result take 3/8 of it, and both 5/8, the result no longer stays
// there. With several threads, streaming pays only when the tensors can't fit at all, since the cache's bandwidth grows
// with threads and memory's doesn't.
bool crowds_last_cache(std::int64_t bytes_read, std::int64_t bytes_written, const Machine& machine) {
  const auto eighth = static_cast<std::int64_t>(machine.caches.last()) / 8;
  if (eighth == 0) return false;
  if (machine.threads == 1)
    return std::max(bytes_read, bytes_written) > 3 * eighth && bytes_read + bytes_written > 5 * eighth;
  return bytes_read + bytes_written > 9 * eighth;
}

Streaming streaming_for(std::span<const Binding> bindings, std::int64_t elements, const Walk& walk, Stores stores,
                        const Machine& machine) {
  const Binding* result = streamable(bindings);
  // A temporary never streams, since it is read again soon.
  if (result == nullptr || result->view.buffer < first_argument_buffer) return {};
  Streaming streaming{result->view, {}, {}};
  std::int64_t bytes_read = 0;
  for (const Binding& binding : bindings) {
    const bool is_whole = binding.reach == Reach::dense || binding.reach == Reach::followed;
    if (!is_whole || binding.use == Use::result || std::ranges::count(streaming.inputs, binding.view) != 0) continue;
    streaming.inputs.push_back(binding.view);
    bytes_read += elements * bytes_of(binding.view.type);
  }

  const int result_bytes = bytes_of(streaming.result.type);
  if (!crowds_last_cache(bytes_read, (elements + stores.padding) * result_bytes, machine)) return {};

  if (walk.length > walk.stretch) stores.strides.push_back(walk.advance());
  for (const Loop& loop : walk.loops) stores.strides.push_back(loop.stride);
  std::int64_t grain = 0;
  for (const Position& stride : stores.strides) grain = std::gcd(grain, stride.a + streaming.result.drift_at(stride));
  // There are variants for the best alignment that the walk keeps, and for the least that can stream. For stores in
  // order that is 16, which malloc gives.
  const int least = stores.in_order ? 16 : cache_line;
  const auto best = static_cast<int>(std::gcd(grain * result_bytes, std::max(stores.vector_bytes, least)));
  if (best > least) streaming.alignments.push_back(best);
  if (best >= least) streaming.alignments.push_back(least);
  return streaming;
}

bool suits_string_move(const Routine& routine, const Machine& machine) {
  // `rep movsb` is slow on some CPUs from before AVX-512.
  if (info(machine.isa).vector_bytes < cache_line || !std::holds_alternative<Rows>(routine.work) ||
      !routine.walk.loops.empty())
    return false;
  const std::int64_t bytes =
      routine.walk.length * bytes_of(routine.arithmetic->first(Use::result)->view.type) / machine.threads;
  // Beyond L2, it is faster than vector stores on some CPUs and slower on others.
  return routine.streaming.alignments.empty() && std::cmp_greater(2 * bytes, machine.caches.l1) &&
         std::cmp_less_equal(bytes, machine.caches.l2);
}

}  // namespace benchjit::engine
