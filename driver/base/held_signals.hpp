// Puts off SIGINT, SIGTERM and SIGHUP, so that a file that is being written gets finished first.
#pragma once

#include <array>
#include <csignal>
#include <exception>

namespace benchjit::driver {

// Thrown to abandon work because a held signal is waiting.
struct Interrupted : std::exception {};

// Blocks the signals while it lives. One that arrives takes effect when this object dies.
class HeldSignals {
 public:
  HeldSignals() {
    sigset_t held{};
    sigemptyset(&held);
    for (const int signal : signals) sigaddset(&held, signal);
    // Under nohup, SIGHUP is ignored and mustn't be blocked: a blocked signal stays pending even if it is ignored.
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

  // Returns whether a signal is waiting, and if so makes sure that it kills the process once it is unblocked. That
  // matters because a shell stops its own script only if the child died of the signal.
  static bool stop_for_pending() {
    const int signal = pending();
    if (signal != 0) std::signal(signal, SIG_DFL);
    return signal != 0;
  }

 private:
  static constexpr std::array signals{SIGINT, SIGTERM, SIGHUP};

  sigset_t before_{};
};

}  // namespace benchjit::driver
