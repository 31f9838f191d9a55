#include "benchjit/code.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <cerrno>
#include <system_error>
#include <utility>

namespace benchjit {

Code::Code(std::span<const std::uint8_t> constants, std::span<const std::uint8_t> instructions)
    : constant_bytes_(constants.size()) {
  const std::size_t bytes = constants.size() + instructions.size();
  void* start = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
  if (start == MAP_FAILED) throw std::system_error(errno, std::generic_category(), "can't map memory for code");
  pages_ = {static_cast<std::uint8_t*>(start), bytes};
  std::ranges::copy(instructions, std::ranges::copy(constants, pages_.begin()).out);
  if (mprotect(start, bytes, PROT_READ | PROT_EXEC) != 0) {
    const int error = errno;
    munmap(start, bytes);
    throw std::system_error(error, std::generic_category(), "can't make code executable");
  }
}

Code::Code(Code&& other) noexcept
    : pages_(std::exchange(other.pages_, {})), constant_bytes_(std::exchange(other.constant_bytes_, 0)) {}

Code& Code::operator=(Code&& other) noexcept {
  std::swap(pages_, other.pages_);
  std::swap(constant_bytes_, other.constant_bytes_);
  return *this;
}

Code::~Code() {
  if (!pages_.empty()) munmap(pages_.data(), pages_.size());
}

}  // namespace benchjit
