// Puts off SIGINT and SIGTERM, so that a file that is being written gets finished first.
#pragma once

#include <csignal>

namespace benchjit::driver {

// A signal that came meanwhile takes effect at the end of this object's life.
class HeldSignals {
 public:
  HeldSignals() {
    sigset_t held{};
    sigemptyset(&held);
    sigaddset(&held, SIGINT);
    sigaddset(&held, SIGTERM);
    pthread_sigmask(SIG_BLOCK, &held, &before_);
  }
  HeldSignals(const HeldSignals&) = delete;
  HeldSignals& operator=(const HeldSignals&) = delete;
  ~HeldSignals() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

  // The signal that is waiting, or 0.
  static int pending() {
    sigset_t waiting{};
    sigpending(&waiting);
    return sigismember(&waiting, SIGINT) == 1 ? SIGINT : sigismember(&waiting, SIGTERM) == 1 ? SIGTERM : 0;
  }

 private:
  sigset_t before_{};
};

}  // namespace benchjit::driver
