// Puts off SIGINT, SIGTERM and SIGHUP, so that a file that is being written gets finished first.
#pragma once

#include <array>
#include <csignal>
#include <exception>

namespace benchjit::driver {

// Thrown by work that is given up for a held signal.
struct Interrupted : std::exception {};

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

  // Whether one is waiting. If so, the process dies of it when it is no longer held: a shell stops its own script only
  // for a child that died of the signal.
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
