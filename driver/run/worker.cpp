#include "driver/run/worker.hpp"

#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <new>
#include <system_error>
#include <utility>

#include "driver/run/wire.hpp"

namespace benchjit::driver {
namespace {

void require(bool succeeded) {
  if (!succeeded) throw std::system_error(errno, std::generic_category(), "can't start a worker process");
}

Activity* map_activity() {
  void* shared = mmap(nullptr, sizeof(Activity), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  require(shared != MAP_FAILED);
  return new (shared) Activity;
}

void send_all(int socket, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t sent = send(socket, bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (sent < 0 && errno != EINTR) return;
    if (sent > 0) bytes.remove_prefix(static_cast<std::size_t>(sent));
  }
}

// SIGINT and SIGTERM stay blocked, as they were at the fork: the supervisor answers them.
void settle_in(pid_t supervisor, Activity& activity) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != supervisor) _exit(1);
  // Standard output may be carrying the JSON report, so what a plugin prints goes elsewhere.
  dup2(STDERR_FILENO, STDOUT_FILENO);
  // A kernel that calls exit mustn't run the supervisor's destructors.
  on_exit([](int status, void*) { _exit(status); }, nullptr);
  activity.catch_faults();
}

// An exception must not unwind into the supervisor's frames, which this process has a copy of.
// NOLINTNEXTLINE(bugprone-exception-escape): it aborts, and is reported as a crash.
[[noreturn]] void serve(const Workload& workload, int socket, Activity& activity) noexcept {
  JobRunner runner(workload.plugins, activity);
  const Casualties none;
  for (JobRange jobs; recv(socket, &jobs, sizeof jobs, MSG_WAITALL) == sizeof jobs;) {
    for (std::size_t job = jobs.begin; job < jobs.end; ++job) {
      const auto casualties = workload.casualties.find(job);
      const std::string message = encode_message(
          runner.run(workload.jobs[job], casualties == workload.casualties.end() ? none : casualties->second));
      std::fflush(stdout);
      send_all(socket, message);
    }
  }
  _exit(0);
}

}  // namespace

Worker::Worker(const Workload& workload) : activity_(map_activity()) {
  std::array<int, 2> sockets{};
  require(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets.data()) == 0);
  const pid_t supervisor = getpid();
  std::fflush(nullptr);
  process_ = fork();
  require(process_ >= 0);
  if (process_ == 0) {
    close(sockets[0]);
    settle_in(supervisor, *activity_);
    serve(workload, sockets[1], *activity_);
  }
  close(sockets[1]);
  socket_ = sockets[0];
}

Worker::~Worker() {
  stop();
  close(socket_);
  munmap(activity_, sizeof(Activity));
}

void Worker::assign(JobRange jobs) const { send_all(socket_, {reinterpret_cast<const char*>(&jobs), sizeof jobs}); }

bool Worker::receive(const std::function<void(std::vector<Result>)>& deliver) {
  std::array<char, 65536> piece;
  ssize_t received = 0;
  while ((received = recv(socket_, piece.data(), piece.size(), MSG_DONTWAIT)) > 0) {
    unread_.append(piece.data(), static_cast<std::size_t>(received));
  }
  const bool alive = received < 0 && errno == EAGAIN;
  std::string_view rest = unread_;
  while (std::optional<std::vector<Result>> results = decode_message(rest)) deliver(std::move(*results));
  unread_.erase(0, unread_.size() - rest.size());
  return alive;
}

int Worker::stop() {
  int status = 0;
  if (process_ > 0) {
    kill(process_, SIGKILL);
    waitpid(std::exchange(process_, 0), &status, 0);
  }
  return status;
}

}  // namespace benchjit::driver
