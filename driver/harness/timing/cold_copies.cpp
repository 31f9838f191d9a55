#include "driver/harness/timing/cold_copies.hpp"

#include <algorithm>
#include <cstring>
#include <numeric>

#include "benchjit/cpu.hpp"
#include "driver/base/parallel.hpp"

namespace benchjit::driver {

ColdCopies::ColdCopies(std::span<const Tensor> tensors, const ColdCache& cold) {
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

void ColdCopies::copy(const Buffers& warm, std::span<std::byte> memory) {
  buffers_ = warm;
  memory_ = memory.data();
  for (std::size_t set = 0; set < count_; ++set) {
    const Buffers& cold = next();
    for (const Member& member : members_)
      std::memcpy(cold.at(member.index), warm.at(member.index), member.tensor.bytes);
  }
}

const Buffers& ColdCopies::next() {
  current_ += current_ + step_ < count_ ? step_ : step_ - count_;
  for (const Member& member : members_) {
    buffers_.tensors[member.index] = memory_ + current_ * set_bytes_ + member.offset;
    if (member.tensor.overwrites) buffers_.tensors[*member.tensor.overwrites] = buffers_.tensors[member.index];
  }
  return buffers_;
}

}  // namespace benchjit::driver
