// For --cold-cache: so many copies of some tensors that a call never finds its own in a cache.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <numeric>
#include <span>
#include <vector>

#include "benchjit/cpu.hpp"
#include "driver/base/parallel.hpp"
#include "driver/model/settings.hpp"
#include "driver/model/trial.hpp"

namespace benchjit::driver {

class ColdCopies {
 public:
  ColdCopies(std::span<const Tensor> tensors, const ColdCache& cold) {
    for (std::size_t index = 0; index < tensors.size(); ++index) {
      const Tensor& tensor = tensors[index];
      const bool is_overwritten = std::ranges::count(tensors, std::optional(index), &Tensor::overwrites) > 0;
      const bool is_cold =
          cold.tensors == ColdTensors::all || (cold.tensors == ColdTensors::weights && tensor.role == Role::weights);
      if (!is_cold || is_overwritten || tensor.bytes == 0) continue;
      members_.push_back({tensor, index, set_bytes_});
      // Lines are prefetched in pairs.
      set_bytes_ += (tensor.bytes + 127) / 128 * 128;
    }
    if (members_.empty()) return;
    // Caches that don't evict the oldest line first keep part of a cycle that is only a little too large.
    const Caches& caches = host_caches();
    const std::size_t cached = caches.l3 + caches.l2 * static_cast<std::size_t>(default_threads());
    count_ = (4 * std::max<std::size_t>(cached, 16 << 20) + cold.tlb_bytes) / set_bytes_ + 2;
    // Long steps, so that no prefetcher runs on into the next set.
    step_ = count_ * 5 / 13;
    while (std::gcd(step_, count_) != 1) ++step_;
  }

  // Of all the copies; 0 if there are to be none.
  std::size_t bytes() const { return count_ * set_bytes_; }

  // `memory` is 64-byte-aligned and of that size.
  void copy(const Buffers& warm, std::span<std::byte> memory) {
    buffers_ = warm;
    memory_ = memory.data();
    for (std::size_t set = 0; set < count_; ++set) {
      const Buffers& cold = next();
      for (const Member& member : members_)
        std::memcpy(cold.at(member.index), warm.at(member.index), member.tensor.bytes);
    }
  }

  // Valid until the next call.
  const Buffers& next() {
    current_ += current_ + step_ < count_ ? step_ : step_ - count_;
    for (const Member& member : members_) {
      buffers_.tensors[member.index] = memory_ + current_ * set_bytes_ + member.offset;
      if (member.tensor.overwrites) buffers_.tensors[*member.tensor.overwrites] = buffers_.tensors[member.index];
    }
    return buffers_;
  }

 private:
  struct Member {
    Tensor tensor;
    std::size_t index;
    std::size_t offset;  // Within a set of copies.
  };

  std::vector<Member> members_;
  std::size_t set_bytes_ = 0;
  std::size_t count_ = 0;
  std::size_t step_ = 1;
  std::size_t current_ = 0;
  Buffers buffers_;
  std::byte* memory_ = nullptr;
};

}  // namespace benchjit::driver
