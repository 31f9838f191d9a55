// For --cold-cache: so many copies of some tensors that a call never finds its own in a cache.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "driver/model/settings.hpp"
#include "driver/model/trial.hpp"

namespace benchjit::driver {

class ColdCopies {
 public:
  ColdCopies(std::span<const Tensor> tensors, const ColdCache& cold);

  // Of all the copies; 0 if there are to be none.
  std::size_t bytes() const { return count_ * set_bytes_; }

  // `memory` is 64-byte-aligned and of that size.
  void copy(const Buffers& warm, std::span<std::byte> memory);

  // Valid until the next call.
  const Buffers& next();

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
