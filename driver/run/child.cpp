#include "driver/run/child.hpp"

#include <poll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <system_error>
#include <utility>

#include "driver/base/held_signals.hpp"
#include "driver/base/stopwatch.hpp"
#include "driver/harness/elf_symbols.hpp"

namespace benchjit::driver {
namespace {

void require_started(bool succeeded) {
  if (!succeeded) throw std::system_error(errno, std::generic_category(), "can't start a worker process");
}

// An exception must not unwind into the parent's frames, which this process has a copy of.
// NOLINTNEXTLINE(bugprone-exception-escape): it aborts, and is reported as a crash.
[[noreturn]] void live(pid_t parent, Activity& activity, const std::function<void()>& work) noexcept {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != parent) _exit(1);
  // Standard output may be carrying the JSON report, so what a plugin prints goes elsewhere.
  dup2(STDERR_FILENO, STDOUT_FILENO);
  activity.catch_endings();
  work();
  _exit(0);
}

}  // namespace

Child::Child(const std::function<void(int socket, Activity& activity)>& work) {
  std::array<int, 2> sockets{};
  require_started(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets.data()) == 0);
  socket_ = FileDescriptor(sockets[0]);
  const FileDescriptor childs_end(sockets[1]);
  const pid_t parent = getpid();
  std::fflush(nullptr);
  process_ = fork();
  require_started(process_ >= 0);
  if (process_ != 0) return;
  close(socket_.release());
  live(parent, *activity_, [&] { work(childs_end.get(), *activity_); });
}

std::optional<Violation> Child::await_end(double timeout_seconds) {
  pollfd ending{socket(), POLLIN, 0};
  bool hung = false;
  for (const Stopwatch waiting; !hung && poll(&ending, 1, 50) <= 0;) {
    hung = activity_->target() && (waiting.seconds() > timeout_seconds || HeldSignals::pending() != 0);
  }
  const int status = stop();
  if (!activity_->target()) return std::nullopt;
  Violation violation = hung ? Activity::explain_hang(timeout_seconds) : activity_->explain_exit(status);
  violation.detail += activity_->phase_text();
  return violation;
}

int Child::stop() {
  if (process_ > 0) {
    kill(process_, SIGKILL);
    waitpid(std::exchange(process_, 0), &status_, 0);
  }
  return status_;
}

// The compiler's own entry in the array runs the library's static destructors and atexit handlers.
void run_destructors(const Backend& backend, void* library, Activity& activity) {
  const link_map& map = *map_of(library);
  activity.enter(Phase::unloading, {0, backend, Result{}, {}});
  for (const Elf64_Xword array : dynamic_values(map, DT_FINI_ARRAY)) {
    using Destructor = void (*)();
    const auto* const destructors = reinterpret_cast<const Destructor*>(map.l_addr + array);
    for (std::size_t left = dynamic_values(map, DT_FINI_ARRAYSZ).at(0) / sizeof(Destructor); left > 0; --left)
      destructors[left - 1]();
  }
  activity.leave();
}

}  // namespace benchjit::driver
