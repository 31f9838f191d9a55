#include "driver/run/child.hpp"

#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <system_error>
#include <utility>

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

int Child::stop() {
  int status = 0;
  if (process_ > 0) {
    kill(process_, SIGKILL);
    waitpid(std::exchange(process_, 0), &status, 0);
  }
  return status;
}

}  // namespace benchjit::driver
