#include "reference/core/read_ahead.hpp"

namespace benchjit::reference {

// Not inlined, or every vector loop would have a copy.
[[gnu::noinline]] void ReadAhead::fetch_from_oldest() {
  constexpr std::ptrdiff_t line_bytes = 64;
  constexpr std::ptrdiff_t most_lines = 24;  // Longer bursts were slower on a Zen 5.
  Range& range = ranges_[done_ % ranges_.size()];
  const std::ptrdiff_t bytes = std::min(range.end - range.next, most_lines * line_bytes);
  // A prefetch never faults, so it does no harm if the memory has been freed since.
  for (std::ptrdiff_t byte = 0; byte < bytes; byte += line_bytes) __builtin_prefetch(range.next + byte);
  range.next += bytes;
  if (range.next == range.end) ++done_;
}

}  // namespace benchjit::reference
