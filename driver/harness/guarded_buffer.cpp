#include "driver/harness/guarded_buffer.hpp"

#include <fmt/format.h>
#include <sys/mman.h>

#include <algorithm>
#include <csetjmp>
#include <csignal>
#include <cstring>
#include <functional>
#include <new>
#include <utility>

#include "benchjit/cpu.hpp"
#include "driver/base/round_up.hpp"

namespace benchjit::driver {
namespace {

constexpr std::size_t huge_page = std::size_t{2} << 20;
constexpr std::size_t small_buffer = std::size_t{256} << 10;
constexpr std::size_t canary_bytes = 1024;

std::size_t whole_huge_pages(std::size_t bytes) { return round_up_to(bytes, huge_page); }

bool holds_only(std::span<const std::byte> bytes, std::byte value) {
  return bytes.empty() || (bytes[0] == value && std::memcmp(bytes.data(), bytes.data() + 1, bytes.size() - 1) == 0);
}

sigjmp_buf after_probe_fault;

bool probe_masked_load() {
  struct sigaction leave {};
  struct sigaction previous {};
  leave.sa_handler = [](int) { siglongjmp(after_probe_fault, 1); };
  sigaction(SIGSEGV, &leave, &previous);
  volatile bool faulted = true;
  if (sigsetjmp(after_probe_fault, 1) == 0) {
    // No lane is on, and nothing is mapped at address 0.
    asm volatile("vxorps %%xmm0, %%xmm0, %%xmm0; vmaskmovps (%0), %%xmm0, %%xmm0" : : "r"(0L) : "xmm0", "memory");
    faulted = false;
  }
  sigaction(SIGSEGV, &previous, nullptr);
  return faulted;
}

}  // namespace

void GuardedBuffer::allocate(std::size_t bytes) {
  release();
  // Clearing a huge page takes longer than a small problem does.
  const std::size_t size = bytes + max_margin <= small_buffer ? small_buffer : whole_huge_pages(bytes + max_margin);
  const std::size_t mapped = size + 2 * guard_bytes + huge_page;
  void* start = mmap(nullptr, mapped, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (start == MAP_FAILED) throw std::bad_alloc();
  mapping_ = {static_cast<std::byte*>(start), mapped};
  const auto address = reinterpret_cast<std::uintptr_t>(start);
  const std::span<std::byte> usable = mapping_.subspan(whole_huge_pages(address + guard_bytes) - address, size);
  if (mprotect(usable.data(), size, PROT_READ | PROT_WRITE) != 0) throw std::bad_alloc();
  madvise(usable.data(), size, MADV_HUGEPAGE);
  usable_ = usable;
  pages_ = Pages::huge;
}

void GuardedBuffer::use_pages(Pages pages) {
  if (std::exchange(pages_, pages) == pages) return;
  madvise(usable_.data(), usable_.size(), MADV_DONTNEED);
  madvise(usable_.data(), usable_.size(), pages == Pages::huge ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);
}

void GuardedBuffer::release() {
  if (!mapping_.empty()) munmap(mapping_.data(), mapping_.size());
  mapping_ = usable_ = tensor_ = read_only_ = {};
  guard_is_readable_ = false;
  copy_.clear();
}

void GuardedBuffer::place(std::size_t bytes, Edge edge, std::size_t margin, std::byte canary) {
  unseal();
  if (std::exchange(guard_is_readable_, false)) mprotect(usable_.data() + usable_.size(), max_margin, PROT_NONE);
  tensor_ = usable_.subspan(edge == Edge::start ? margin : usable_.size() - margin - bytes, bytes);
  canary_ = canary;
  std::ranges::fill(canaries_before(), canary);
  std::ranges::fill(canaries_after(), canary);
}

void GuardedBuffer::let_guard_be_read() {
  if (mprotect(usable_.data() + usable_.size(), max_margin, PROT_READ) != 0) throw std::bad_alloc();
  guard_is_readable_ = true;
}

void GuardedBuffer::invert() {
  unseal();
  std::ranges::transform(tensor_, tensor_.begin(), std::bit_not<>());
  seal();
}

void GuardedBuffer::unseal() {
  if (!read_only_.empty()) mprotect(read_only_.data(), read_only_.size(), PROT_READ | PROT_WRITE);
  read_only_ = {};
  copy_.clear();
}

void GuardedBuffer::seal() {
  if (tensor_.size() > small_buffer) {
    // Whole huge pages, so that none is split.
    const auto offset = static_cast<std::size_t>(tensor_.data() - usable_.data());
    const std::span<std::byte> pages =
        usable_.first(whole_huge_pages(offset + tensor_.size())).subspan(offset / huge_page * huge_page);
    if (mprotect(pages.data(), pages.size(), PROT_READ) != 0) throw std::bad_alloc();
    read_only_ = pages;
  } else {
    copy_.assign(tensor_.begin(), tensor_.end());
  }
}

void GuardedBuffer::inspect(std::string_view name, Findings& findings) {
  for (const std::span<std::byte> canaries : {canaries_before(), canaries_after()}) {
    if (holds_only(canaries, canary_)) continue;
    const std::byte* changed = &*std::ranges::find_if(canaries, [&](std::byte byte) { return byte != canary_; });
    findings.add_violation(ViolationKind::memory, fmt::format("wrote outside {}, at byte {} of its {}", name,
                                                              changed - tensor_.data(), tensor_.size()));
    std::ranges::fill(canaries, canary_);
  }
  if (!copy_.empty() && std::memcmp(copy_.data(), tensor_.data(), copy_.size()) != 0) {
    const auto offset = std::ranges::mismatch(copy_, tensor_).in1 - copy_.begin();
    findings.add_violation(ViolationKind::memory,
                           fmt::format("changed the input {}, at byte {} of its {}", name, offset, tensor_.size()));
    std::ranges::copy(copy_, tensor_.begin());
  }
}

std::span<std::byte> GuardedBuffer::canaries_before() const {
  const std::span<std::byte> before(usable_.data(), tensor_.data());
  return before.last(std::min(before.size(), canary_bytes));
}

std::span<std::byte> GuardedBuffer::canaries_after() const {
  const std::span<std::byte> after(tensor_.data() + tensor_.size(), usable_.data() + usable_.size());
  // If the unmapped page is near, the canaries reach all the way to it, so that no stray write falls between the two.
  return after.size() <= max_margin ? after : after.first(canary_bytes);
}

bool masked_lanes_fault() {
  static const bool faults = host_supports(Isa::avx) && probe_masked_load();
  return faults;
}

}  // namespace benchjit::driver
