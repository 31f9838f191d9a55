// A kernel that only reads and writes buffers. Its time is the memory limit for any kernel that uses those buffers.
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
  // One kernel for each way of moving these streams that may be the fastest on this CPU. Time them all and take the
  // best.
  static std::vector<ByteMover> candidates(std::span<const Stream> streams, int threads);

  // Takes one 64-byte-aligned buffer for each stream. Those that are written get copies of bytes that were read, or a
  // filler.
  void operator()(std::span<void* const> buffers) const;

 private:
  struct Program;
  explicit ByteMover(std::shared_ptr<const Program> program);
  std::shared_ptr<const Program> program_;
};

}  // namespace benchjit
