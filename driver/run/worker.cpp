#include "driver/run/worker.hpp"

#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <set>
#include <utility>

#include "driver/run/library_destructors.hpp"
#include "driver/run/wire.hpp"

namespace benchjit::driver {
namespace {

void send_all(int socket, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t sent = send(socket, bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (sent < 0 && errno != EINTR) return;
    if (sent > 0) bytes.remove_prefix(static_cast<std::size_t>(sent));
  }
}

void serve(const Workload& workload, int socket, Activity& activity) {
  JobRunner runner(workload.preparation, activity, Stepping::allowed);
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
  // What a library's calls have done may show only now.
  std::set<void*> unloaded;
  for (const LoadedLibrary& library : workload.preparation.libraries) {
    if (unloaded.insert(library.handle).second) run_destructors(library.backend, library.handle, activity);
  }
  // It waits to be killed, so that any other ending is a library's doing.
  shutdown(socket, SHUT_WR);
  while (true) pause();
}

}  // namespace

Worker::Worker(const Workload& workload)
    : process_([&](int socket, Activity& activity) { serve(workload, socket, activity); }) {}

void Worker::assign(JobRange jobs) const {
  send_all(process_.socket(), {reinterpret_cast<const char*>(&jobs), sizeof jobs});
}

std::optional<Violation> Worker::dismiss() {
  shutdown(process_.socket(), SHUT_WR);
  return process_.await_end(library_timeout_seconds);
}

bool Worker::receive(const std::function<void(std::vector<Result>)>& deliver) {
  std::array<char, 65536> piece;
  ssize_t received = 0;
  while ((received = recv(process_.socket(), piece.data(), piece.size(), MSG_DONTWAIT)) > 0) {
    unread_.append(piece.data(), static_cast<std::size_t>(received));
  }
  const bool alive = received < 0 && errno == EAGAIN;
  std::string_view rest = unread_;
  while (std::optional<std::vector<Result>> results = decode_message(rest)) deliver(std::move(*results));
  unread_.erase(0, unread_.size() - rest.size());
  return alive;
}

}  // namespace benchjit::driver
