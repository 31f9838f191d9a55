// Memory for one tensor, between unmapped pages, reused from problem to problem.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "driver/model/findings.hpp"

namespace benchjit::driver {

// Of the unmapped range on each side.
inline constexpr std::size_t guard_bytes = std::size_t{2} << 20;

// The most that may lie between a tensor and the edge of its buffer.
inline constexpr std::size_t max_margin = 8192;

enum class Edge : std::uint8_t { start, end };

enum class Pages : std::uint8_t { huge, small };

class GuardedBuffer {
 public:
  GuardedBuffer() = default;
  GuardedBuffer(const GuardedBuffer&) = delete;
  GuardedBuffer& operator=(const GuardedBuffer&) = delete;
  ~GuardedBuffer() { release(); }

  // The largest tensor that it can hold.
  std::size_t capacity() const { return usable_.empty() ? 0 : usable_.size() - max_margin; }

  // Makes room for at least `bytes`, losing the contents. Throws std::bad_alloc.
  void allocate(std::size_t bytes);
  void release();

  // A change loses the contents. A new allocation has huge ones.
  void use_pages(Pages pages);

  // Puts the tensor `margin` bytes from one edge, and writes canaries beside it.
  void place(std::size_t bytes, Edge edge, std::size_t margin, std::byte canary);

  std::span<std::byte> tensor() const { return tensor_; }

  // Until the next `place`, as much of the guard after the buffer as a margin could take may be read, but not written.
  void let_guard_be_read();

  // Inverts every bit of a sealed tensor.
  void invert();

  // From now until the next `place`, a write to the tensor either faults or is seen by `inspect`.
  void seal();

  // Reports and undoes changes to the canaries and to a sealed tensor.
  void inspect(std::string_view name, Findings& findings);

 private:
  void unseal();
  std::span<std::byte> canaries_before() const;
  std::span<std::byte> canaries_after() const;

  std::span<std::byte> mapping_;
  std::span<std::byte> usable_;
  std::span<std::byte> tensor_;
  Pages pages_ = Pages::huge;
  std::byte canary_{};
  bool guard_is_readable_ = false;
  // A large tensor is sealed by protecting its pages, and a small one by keeping a copy, which is then cheaper.
  std::span<std::byte> read_only_;
  std::vector<std::byte> copy_;
};

// Whether masked loads can't be trusted beside a guard. Hardware ignores the masked-off lanes of `vmaskmovps`; qemu 7.2
// faults on them. Call it with one thread running.
bool masked_lanes_fault();

}  // namespace benchjit::driver
