#include "engine/core/team.hpp"

#include <pthread.h>

#include <atomic>
#include <stdexcept>
#include <string>

namespace benchjit::engine {
namespace {

// A forked child inherits libgomp's list of threads but not the threads, so a parallel region would hang in it.
struct ThreadHistory {
  std::atomic<bool> has_started_threads = false;
  bool has_lost_threads = false;
  int forks = 0;
};

constinit ThreadHistory thread_history;

void note_fork_in_child() {
  thread_history.has_lost_threads = thread_history.has_started_threads;
  ++thread_history.forks;
}

}  // namespace

Team::Team(std::optional<int> threads)
    : threads_(threads.value_or(omp_get_max_threads())),
      follows_openmp_(!threads),
      forks_at_creation_(thread_history.forks) {
  if (threads_ < 1) {
    throw std::invalid_argument("the thread count is " + std::to_string(threads_) + ", but must be 1 or more");
  }
  [[maybe_unused]] static const int once = pthread_atfork(nullptr, nullptr, note_fork_in_child);
}

int Team::enlist() const {
  if (thread_history.has_lost_threads) return 1;
  // A fork may also lose threads that the program started itself. It tells us so by lowering OpenMP's thread count.
  const bool is_capped = follows_openmp_ || forks_at_creation_ != thread_history.forks;
  const int size = is_capped ? std::min(threads_, omp_get_max_threads()) : threads_;
  if (size > 1 && !thread_history.has_started_threads) thread_history.has_started_threads = true;
  return size;
}

}  // namespace benchjit::engine
