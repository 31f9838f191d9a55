#include "benchjit/code.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <cerrno>
#include <system_error>
#include <utility>

namespace benchjit {

Code::Code(std::span<const std::uint8_t> image, std::size_t instruction_bytes) : instruction_bytes_(instruction_bytes) {
  void* start = mmap(nullptr, image.size(), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
  if (start == MAP_FAILED) throw std::system_error(errno, std::generic_category(), "can't map memory for code");
  pages_ = {static_cast<std::uint8_t*>(start), image.size()};
  std::ranges::copy(image, pages_.begin());
  if (mprotect(start, image.size(), PROT_READ | PROT_EXEC) != 0) {
    const int error = errno;
    munmap(start, image.size());
    throw std::system_error(error, std::generic_category(), "can't make code executable");
  }
}

Code::Code(Code&& other) noexcept
    : pages_(std::exchange(other.pages_, {})), instruction_bytes_(std::exchange(other.instruction_bytes_, 0)) {}

Code& Code::operator=(Code&& other) noexcept {
  std::swap(pages_, other.pages_);
  std::swap(instruction_bytes_, other.instruction_bytes_);
  return *this;
}

Code::~Code() {
  if (!pages_.empty()) munmap(pages_.data(), pages_.size());
}

}  // namespace benchjit
