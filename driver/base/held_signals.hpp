// Puts off SIGINT, SIGTERM and SIGHUP, so that a file that is being written gets finished first.
#pragma once

#include <array>
#include <csignal>

namespace benchjit::driver {

// A signal that came meanwhile takes effect at the end of this object's life.
class HeldSignals {
 public:
  HeldSignals() {
    sigset_t held{};
    sigemptyset(&held);
    for (const int signal : signals) sigaddset(&held, signal);
    // A blocked signal is kept even if it is ignored, which would undo nohup.
    struct sigaction on_hangup {};
    sigaction(SIGHUP, nullptr, &on_hangup);
    if (on_hangup.sa_handler == SIG_IGN) sigdelset(&held, SIGHUP);
    pthread_sigmask(SIG_BLOCK, &held, &before_);
  }
  HeldSignals(const HeldSignals&) = delete;
  HeldSignals& operator=(const HeldSignals&) = delete;
  ~HeldSignals() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

  // The signal that is waiting, or 0.
  static int pending() {
    sigset_t waiting{};
    sigpending(&waiting);
    for (const int signal : signals) {
      if (sigismember(&waiting, signal) == 1) return signal;
    }
    return 0;
  }

 private:
  static constexpr std::array signals{SIGINT, SIGTERM, SIGHUP};

  sigset_t before_{};
};

}  // namespace benchjit::driver
