// For --cold-cache: so many copies of some tensors that a call never finds its own in a cache.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

#include "benchjit/cpu.hpp"
#include "driver/base/parallel.hpp"
#include "driver/base/round_up.hpp"
#include "driver/model/settings.hpp"
#include "driver/model/trial.hpp"

namespace benchjit::driver {

// Places of one size, visited in turn, that together are much larger than the caches.
class ColdRing {
 public:
  // Lines are prefetched in pairs.
  static constexpr std::size_t alignment = 128;

  ColdRing() = default;
  ColdRing(std::size_t bytes, const ColdCache& cold) : place_bytes_(round_up_to(bytes, alignment)) {
    if (bytes == 0 || cold.tensors == ColdTensors::none) return;
    // Caches that don't evict the oldest line first keep part of a cycle that is only a little too large.
    const Caches& caches = host_caches();
    const std::size_t cached = caches.l3 + caches.l2 * static_cast<std::size_t>(default_threads());
    count_ = (4 * std::max<std::size_t>(cached, 16 << 20) + cold.tlb_bytes) / place_bytes_ + 2;
    // Long steps, so that no prefetcher runs on into the next place.
    step_ = count_ * 5 / 13;
    while (std::gcd(step_, count_) != 1) ++step_;
  }

  std::size_t count() const { return count_; }
  std::size_t bytes() const { return count_ * place_bytes_; }

  // Takes its bytes from the front of `memory`, which is aligned.
  void take(std::span<std::byte>& memory) { memory_ = std::exchange(memory, memory.subspan(bytes())).data(); }

  std::byte* next() {
    current_ += current_ + step_ < count_ ? step_ : step_ - count_;
    return memory_ + current_ * place_bytes_;
  }

 private:
  std::size_t place_bytes_ = 0;
  std::size_t count_ = 0;
  std::size_t step_ = 1;
  std::size_t current_ = 0;
  std::byte* memory_ = nullptr;
};

class ColdCopies {
 public:
  ColdCopies(std::span<const Tensor> tensors, const ColdCache& cold) {
    std::size_t set_bytes = 0;
    for (std::size_t index = 0; index < tensors.size(); ++index) {
      const Tensor& tensor = tensors[index];
      const bool is_overwritten = std::ranges::count(tensors, std::optional(index), &Tensor::overwrites) > 0;
      const bool is_cold =
          cold.tensors == ColdTensors::all || (cold.tensors == ColdTensors::weights && tensor.role == Role::weights);
      if (!is_cold || is_overwritten || tensor.bytes == 0) continue;
      members_.push_back({tensor, index, set_bytes});
      set_bytes += round_up_to(tensor.bytes, ColdRing::alignment);
    }
    sets_ = ColdRing(set_bytes, cold);
  }

  // Of all the copies; 0 if there are to be none.
  std::size_t bytes() const { return sets_.bytes(); }

  // Takes that many bytes from the front of `memory`.
  void copy(const Buffers& warm, std::span<std::byte>& memory) {
    sets_.take(memory);
    Buffers cold = warm;
    for (std::size_t set = 0; set < sets_.count(); ++set) {
      turn(cold);
      for (const Member& member : members_)
        std::memcpy(cold.at(member.index), warm.at(member.index), member.tensor.bytes);
    }
  }

  // Points the cold ones among these tensors at the next set of copies.
  void turn(Buffers& buffers) {
    if (members_.empty()) return;
    std::byte* const set = sets_.next();
    for (const Member& member : members_) {
      buffers.tensors[member.index] = set + member.offset;
      if (member.tensor.overwrites) buffers.tensors[*member.tensor.overwrites] = buffers.tensors[member.index];
    }
  }

 private:
  struct Member {
    Tensor tensor;
    std::size_t index;
    std::size_t offset;  // Within a set of copies.
  };

  std::vector<Member> members_;
  ColdRing sets_;
};

}  // namespace benchjit::driver
