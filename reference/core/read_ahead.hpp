// Brings memory into the caches before a thread needs it, a few lines at a time. It changes no result.
//
// A check runs several short loops over one part of its tensors before it goes on to the next part. The CPU's own
// prefetching stands idle meanwhile, and a long burst of prefetch instructions stalls the CPU. So the next part is
// queued here, and each loop fetches a little of it as it goes.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>

namespace benchjit::reference {

class ReadAhead {
 public:
  // A loop calls `fetch_some` once for this many elements.
  static constexpr std::size_t step = 512;

  // Does nothing if the range was added lately. If the queue is full, the oldest range is dropped.
  void add(const std::byte* begin, const std::byte* end) {
    if (std::ranges::count(ranges_, end, &Range::end) != 0) return;
    if (added_ - done_ == ranges_.size()) ++done_;
    ranges_[added_++ % ranges_.size()] = {begin, end};
  }

  void fetch_some() {
    if (done_ != added_) fetch_from_oldest();
  }

 private:
  struct Range {
    const std::byte* next;
    const std::byte* end;
  };

  void fetch_from_oldest();

  std::array<Range, 4> ranges_{};
  std::size_t added_ = 0;
  std::size_t done_ = 0;
};

inline constinit thread_local ReadAhead read_ahead;

}  // namespace benchjit::reference
