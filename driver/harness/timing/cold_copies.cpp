#include "driver/harness/timing/cold_copies.hpp"

#include <algorithm>
#include <cstring>
#include <numeric>

#include "benchjit/cpu.hpp"
#include "driver/base/parallel.hpp"

namespace benchjit::driver {

ColdCopies::ColdCopies(std::span<const Tensor> tensors, ColdCache which) {
  for (std::size_t slot = 0; slot < tensors.size(); ++slot) {
    const Tensor& tensor = tensors[slot];
    const bool is_overwritten = std::ranges::count(tensors, std::optional(slot), &Tensor::overwrites) > 0;
    const bool is_cold = which == ColdCache::all || (which == ColdCache::weights && tensor.role == Role::weights);
    if (!is_cold || is_overwritten || tensor.bytes == 0) continue;
    members_.push_back({tensor, slot, set_bytes_});
    // Lines are prefetched in pairs.
    set_bytes_ += (tensor.bytes + 127) / 128 * 128;
  }
  if (members_.empty()) return;
  // Caches that don't evict the oldest line first keep part of a sweep that is only a little too large.
  const Caches& caches = host_caches();
  const std::size_t cached = caches.l3 + caches.l2 * static_cast<std::size_t>(default_threads());
  count_ = 4 * std::max<std::size_t>(cached, 16 << 20) / set_bytes_ + 2;
  // Long steps, so that no prefetcher runs on into the next set.
  step_ = count_ * 5 / 13;
  while (std::gcd(step_, count_) != 1) ++step_;
}

void ColdCopies::copy(const Buffers& warm, std::span<std::byte> memory) {
  warm_ = warm;
  memory_ = memory.data();
  for (std::size_t set = 0; set < count_; ++set) {
    const Buffers cold = next();
    for (const Member& member : members_) std::memcpy(cold.at(member.slot), warm.at(member.slot), member.tensor.bytes);
  }
}

Buffers ColdCopies::next() {
  current_ += current_ + step_ < count_ ? step_ : step_ - count_;
  Buffers buffers = warm_;
  for (const Member& member : members_) {
    buffers.tensors[member.slot] = memory_ + current_ * set_bytes_ + member.offset;
    if (member.tensor.overwrites) buffers.tensors[*member.tensor.overwrites] = buffers.tensors[member.slot];
  }
  return buffers;
}

}  // namespace benchjit::driver
