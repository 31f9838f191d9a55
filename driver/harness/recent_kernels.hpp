// Keeps the last few kernels that a worker generated. Neighbouring problems often differ only in something that the
// generator never sees, such as --inplace. A kernel is immutable, so one can serve them all.
#pragma once

#include <any>
#include <deque>

#include "benchjit/operation.hpp"

namespace benchjit::driver {

class RecentKernels {
 public:
  // As `Generated(desc, options)`.
  template <class Generated, class Desc>
  Operation generate(const Desc& desc, const Options& options) {
    for (const Entry& entry : entries_) {
      const auto* known = std::any_cast<Desc>(&entry.desc);
      if (known != nullptr && *known == desc && entry.options == options) return entry.generated;
    }
    if (entries_.size() == capacity) entries_.pop_back();
    return entries_.emplace_front(Entry{desc, options, Generated(desc, options)}).generated;
  }

 private:
  // On benchdnn's batch files, keeping more gains nothing.
  static constexpr std::size_t capacity = 32;

  struct Entry {
    std::any desc;
    Options options;
    Operation generated;
  };

  std::deque<Entry> entries_;  // The newest is first.
};

}  // namespace benchjit::driver
