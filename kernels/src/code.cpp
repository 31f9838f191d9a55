#include "benchjit/code.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <system_error>
#include <utility>

namespace benchjit {
namespace {

using Pages = std::span<std::uint8_t>;

// Mapping memory takes as long as generating a kernel, so the pages of a few destroyed kernels are kept for reuse.
constexpr std::size_t spare_bytes = 16384;
std::array<std::atomic<void*>, 8> spare_pages;

Pages writable_pages(std::size_t bytes) {
  const std::size_t size = std::max(bytes, spare_bytes);
  void* start = nullptr;
  for (std::atomic<void*>& spare : spare_pages) {
    if (start == nullptr && size == spare_bytes) start = spare.exchange(nullptr);
  }
  if (start == nullptr) start = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (start == MAP_FAILED) throw std::system_error(errno, std::generic_category(), "can't map memory for code");
  return {static_cast<std::uint8_t*>(start), bytes};
}

void release(Pages pages) {
  const std::size_t size = std::max(pages.size(), spare_bytes);
  if (size == spare_bytes && mprotect(pages.data(), size, PROT_READ | PROT_WRITE) == 0) {
    for (std::atomic<void*>& spare : spare_pages) {
      if (void* none = nullptr; spare.compare_exchange_strong(none, pages.data())) return;
    }
  }
  munmap(pages.data(), size);
}

}  // namespace

Code::Code(std::span<const std::uint8_t> constants, std::span<const std::uint8_t> instructions)
    : pages_(writable_pages(constants.size() + instructions.size())), constant_bytes_(constants.size()) {
  std::ranges::copy(instructions, std::ranges::copy(constants, pages_.begin()).out);
  if (mprotect(pages_.data(), std::max(pages_.size(), spare_bytes), PROT_READ | PROT_EXEC) != 0) {
    const int error = errno;
    release(pages_);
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
  if (!pages_.empty()) release(pages_);
}

}  // namespace benchjit
