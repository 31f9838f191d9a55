#include "driver/harness/activity.hpp"

#include <fmt/format.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "driver/harness/guarded_buffer.hpp"

namespace benchjit::driver {
namespace {

Activity* watched_activity = nullptr;

std::string signal_text(int signal) {
  const char* abbreviation = sigabbrev_np(signal);
  return abbreviation != nullptr ? fmt::format("SIG{}", abbreviation) : fmt::format("signal {}", signal);
}

std::string_view stage_text(Stage stage) {
  switch (stage) {
    case Stage::harness: return ", outside any kernel";
    case Stage::creating: return ", while creating the kernel";
    case Stage::timing: return ", while being timed";
    case Stage::destroying: return ", while destroying the kernel";
    case Stage::running: break;
  }
  return "";
}

}  // namespace

void Activity::enter(Stage stage, std::size_t target, const Result& so_far) {
  target_ = target;
  impl_.assign(so_far.impl);
  isa_.assign(so_far.isa);
  ++beats_;
  stage_ = stage;
}

void Activity::leave() {
  stage_ = Stage::harness;
  ++beats_;
}

void Activity::add_region(std::string_view name, std::span<const std::byte> bytes) {
  Region& region = regions_[region_count_++];
  region.name.assign(name);
  region.start = reinterpret_cast<std::uintptr_t>(bytes.data());
  region.bytes = bytes.size();
}

void Activity::catch_faults() {
  watched_activity = this;
  // The kernel may have ruined its own.
  static std::array<std::byte, 65536> handler_stack;
  const stack_t stack{handler_stack.data(), 0, handler_stack.size()};
  sigaltstack(&stack, nullptr);
  struct sigaction action {};
  action.sa_sigaction = record_fault;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK;
  for (const int signal : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, SIGABRT}) sigaction(signal, &action, nullptr);
}

void Activity::record_fault(int signal, siginfo_t* info, void* context) {
  // The first thread to fault ends the process.
  while (watched_activity->faulted_.test_and_set()) pause();
  const greg_t page_fault_bits = static_cast<ucontext_t*>(context)->uc_mcontext.gregs[REG_ERR];
  watched_activity->fault_ = {signal, info->si_code, reinterpret_cast<std::uintptr_t>(info->si_addr),
                              (page_fault_bits & 2) != 0};
  _exit(1);
}

std::optional<std::size_t> Activity::target() const {
  return stage_ == Stage::harness ? std::nullopt : std::optional(target_);
}

Violation Activity::explain_fault() const {
  const std::string signal = signal_text(fault_.signal);
  const bool raised_by_the_cpu = fault_.code > 0;
  if ((fault_.signal != SIGSEGV && fault_.signal != SIGBUS) || !raised_by_the_cpu) {
    return {ViolationKind::crash, fmt::format("{} ({})", signal, strsignal(fault_.signal))};
  }
  const std::span<const Region> regions(regions_.data(), region_count_);
  if (fault_.code == SI_KERNEL) {
    const bool misaligned = std::ranges::any_of(regions, [](const Region& region) { return region.start % 64 != 0; });
    return {misaligned ? ViolationKind::memory : ViolationKind::crash,
            fmt::format("{}: a protection fault, as from an aligned access to {} or a wild pointer", signal,
                        misaligned ? "these misaligned tensors" : "a misaligned address")};
  }
  const std::string access = fmt::format("{} {}", signal, fault_.on_write ? "writing" : "reading");
  if (regions.empty()) return {ViolationKind::crash, fmt::format("{} address {:#x}", access, fault_.address)};

  const auto distance = [&](const Region& region) {
    if (fault_.address < region.start) return region.start - fault_.address;
    return std::max(fault_.address + 1 - region.start, region.bytes) - region.bytes;
  };
  const Region& nearest = *std::ranges::min_element(regions, {}, distance);
  const std::size_t away = distance(nearest);
  if (away == 0) {
    return {ViolationKind::memory, fmt::format("{} the input {}, at byte {} of its {}", access, nearest.name.c_str(),
                                               fault_.address - nearest.start, nearest.bytes)};
  }
  const std::string place = fmt::format("{} byte{} {} of {} ({} bytes)", away, away == 1 ? "" : "s",
                                        fault_.address < nearest.start ? "before the start" : "past the end",
                                        nearest.name.c_str(), nearest.bytes);
  if (away <= guard_bytes) return {ViolationKind::memory, fmt::format("{} {}", access, place)};
  return {ViolationKind::crash, fmt::format("{} address {:#x}, {}", access, fault_.address, place)};
}

void Activity::explain(Violation violation, Result& result) const {
  if (target()) {
    result.impl = impl_.c_str();
    result.isa = isa_.c_str();
  }
  violation.detail += stage_text(stage_);
  result.status = Status::failed;
  result.reason = violation.detail;
  result.violations.push_back(std::move(violation));
}

void Activity::explain_exit(int wait_status, Result& result) const {
  if (fault_.signal != 0) return explain(explain_fault(), result);
  explain({ViolationKind::crash, WIFSIGNALED(wait_status)
                                     ? "killed by " + signal_text(WTERMSIG(wait_status))
                                     : fmt::format("called exit with status {}", WEXITSTATUS(wait_status))},
          result);
}

void Activity::explain_hang(double seconds, Result& result) const {
  explain({ViolationKind::hang, fmt::format("timeout: no return within {:.3g} s", seconds)}, result);
}

}  // namespace benchjit::driver
