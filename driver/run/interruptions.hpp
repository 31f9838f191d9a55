// Turns SIGINT and SIGTERM into something to poll for.
#pragma once

#include <sys/signalfd.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <system_error>

namespace benchjit::driver {

// The two signals are blocked for as long as this lives.
class Interruptions {
 public:
  Interruptions() {
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGTERM);
    descriptor_ = signalfd(-1, &signals, SFD_NONBLOCK | SFD_CLOEXEC);
    if (descriptor_ < 0) throw std::system_error(errno, std::generic_category(), "can't watch for signals");
    sigprocmask(SIG_BLOCK, &signals, &previous_mask_);
  }

  Interruptions(const Interruptions&) = delete;
  Interruptions& operator=(const Interruptions&) = delete;

  ~Interruptions() {
    close(descriptor_);
    sigprocmask(SIG_SETMASK, &previous_mask_, nullptr);
  }

  int descriptor() const { return descriptor_; }

  // Takes all that have come, and returns the last one's number, or 0.
  int take() const {
    signalfd_siginfo info{};
    while (read(descriptor_, &info, sizeof info) > 0) {
    }
    return static_cast<int>(info.ssi_signo);
  }

 private:
  int descriptor_;
  sigset_t previous_mask_{};
};

}  // namespace benchjit::driver
