// A kernel that reads and writes buffers and computes nothing: the memory limit of any kernel over those buffers.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

namespace benchjit {

enum class Access : std::uint8_t { read, write };

struct Stream {
  Access access;
  std::size_t bytes;
};

class ByteMover {
 public:
  // Every way of moving these streams that may be the fastest on this CPU. The limit is the best of their times.
  static std::vector<ByteMover> candidates(std::span<const Stream> streams, int threads);

  // One 64-byte-aligned buffer for each stream. The written ones receive bytes of those that are read, or a filler.
  void operator()(std::span<void* const> buffers) const;

 private:
  struct Program;
  explicit ByteMover(std::shared_ptr<const Program> program);
  std::shared_ptr<const Program> program_;
};

}  // namespace benchjit
