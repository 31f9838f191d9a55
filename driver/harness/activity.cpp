#include "driver/harness/activity.hpp"

#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <new>
#include <system_error>

namespace benchjit::driver {
namespace {

Activity* watched_activity = nullptr;

bool on_main_thread() { return gettid() == getpid(); }

}  // namespace

std::shared_ptr<Activity> Activity::create() {
  void* shared = mmap(nullptr, sizeof(Activity), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (shared == MAP_FAILED) throw std::system_error(errno, std::generic_category(), "can't map shared memory");
  return {new (shared) Activity, [](Activity* activity) { munmap(activity, sizeof(Activity)); }};
}

void Activity::enter(Phase phase, const Runner& runner) {
  target_ = runner.target;
  impl_.assign(runner.so_far.impl);
  isa_.assign(runner.so_far.isa);
  if (runner.backend.is_foreign()) last_foreign_.assign(runner.backend.name);
  code_ = runner.code;
  beat();
  phase_ = phase;
}

void Activity::leave() {
  phase_ = Phase::harness;
  code_ = {};
  beat();
}

void Activity::add_region(std::string_view name, std::span<const std::byte> bytes) {
  Region& region = regions_[region_count_++];
  region.name.assign(name);
  region.start = reinterpret_cast<std::uintptr_t>(bytes.data());
  region.bytes = bytes.size();
}

void Activity::catch_endings() {
  watched_activity = this;
  // The handler needs a stack of its own, since the kernel may have ruined rsp.
  static std::array<std::byte, 65536> handler_stack;
  const stack_t stack{handler_stack.data(), 0, handler_stack.size()};
  sigaltstack(&stack, nullptr);
  struct sigaction action {};
  action.sa_sigaction = record_fault;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK;
  for (const int signal : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, SIGABRT}) sigaction(signal, &action, nullptr);
  // Registered last, so it runs before the destructors that were copied from the parent.
  on_exit(
      [](int status, void*) {
        watched_activity->ended_on_main_thread_ = on_main_thread();
        _exit(status);
      },
      nullptr);
}

void Activity::record_fault(int /*signal*/, siginfo_t* info, void* context) {
  Activity& activity = *watched_activity;
  // The first thread to fault ends the process.
  while (activity.faulted_.test_and_set()) pause();
  activity.ended_on_main_thread_ = on_main_thread();
  activity.fault_.record(*info, *static_cast<ucontext_t*>(context), activity.code_);
  _exit(1);
}

std::optional<std::size_t> Activity::target() const {
  return phase_ == Phase::harness ? std::nullopt : std::optional(target_);
}

bool Activity::may_be_delayed_damage(int wait_status) const {
  const bool killed_from_outside = WIFSIGNALED(wait_status) && WTERMSIG(wait_status) == SIGKILL;
  if (last_foreign_.empty() || fault_.function || killed_from_outside) return false;
  return !target() || !ended_on_main_thread_;
}

Violation Activity::explain_exit(int wait_status) const {
  if (fault_.signal != 0) return fault_.explain({regions_.data(), region_count_});
  if (!WIFSIGNALED(wait_status)) {
    return {ViolationKind::crash, fmt::format("called exit with status {}", WEXITSTATUS(wait_status))};
  }
  // Only the main thread has a second stack for the handler.
  const int signal = WTERMSIG(wait_status);
  return {ViolationKind::crash, fmt::format("killed by {}{}", signal_text(signal),
                                            signal == SIGSEGV ? ", as from a stack overflow on another thread" : "")};
}

Violation Activity::explain_hang(double seconds) {
  return {ViolationKind::hang, fmt::format("timeout: no return within {:.3g} s", seconds)};
}

std::string_view Activity::phase_text() const {
  switch (phase_) {
    case Phase::harness: return ", outside any kernel";
    case Phase::loading: return ", while loading the library";
    case Phase::creating: return ", while creating the kernel";
    case Phase::timing: return ", while being timed";
    case Phase::destroying: return ", while destroying the kernel";
    case Phase::unloading: return ", in the library's destructors, which run as a process exits";
    case Phase::running: break;
  }
  return "";
}

void Activity::restore(Result& result) const {
  result.impl = impl_.c_str();
  result.isa = isa_.c_str();
}

}  // namespace benchjit::driver
