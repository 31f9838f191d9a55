// A forked process that runs code which may crash, exit or hang.
#pragma once

#include <sys/types.h>

#include <functional>
#include <memory>
#include <optional>

#include "driver/base/file_descriptor.hpp"
#include "driver/harness/activity.hpp"

namespace benchjit::driver {

class Child {
 public:
  // `work` runs in the child, with its end of a socket. Held signals stay held there, for the parent to answer.
  // Throws std::system_error.
  explicit Child(const std::function<void(int socket, Activity& activity)>& work);
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child() { stop(); }

  // Readable when the child has written, or has ended.
  int socket() const { return socket_.get(); }

  // Ends the process if it is still there, and returns its wait status.
  int stop();

  // Stops it once its socket is readable. If it dies or hangs in a backend's code instead, says how.
  std::optional<Violation> await_end(double timeout_seconds);

  const Activity& activity() const { return *activity_; }

 private:
  std::shared_ptr<Activity> activity_ = Activity::create();
  FileDescriptor socket_;
  pid_t process_ = 0;
  int status_ = 0;
};

// For a library's constructors, and for its destructors.
inline constexpr double library_timeout_seconds = 10;

// In a child: runs what a library would run as the process exits, and nothing of any other library's. A crash or a hang
// is the backend's. Unlike dlclose, it leaves the code in place for any threads that the library has started. The
// process must then end by _exit.
void run_destructors(const Backend& backend, void* library, Activity& activity);

}  // namespace benchjit::driver
