#include "driver/base/output.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <system_error>

#include "driver/base/held_signals.hpp"
#include "driver/base/text.hpp"

namespace benchjit::driver {
namespace {

// Follows symbolic links to the final path, where no file need exist yet.
std::filesystem::path past_links(std::filesystem::path path) {
  std::error_code error;
  for (int links = 0; links < 40 && std::filesystem::is_symlink(path, error); ++links) {
    path = path.parent_path() / std::filesystem::read_symlink(path, error);
  }
  return path;
}

mode_t new_file_mode() {
  const mode_t mask = umask(0);
  umask(mask);
  return 0666 & ~mask;
}

}  // namespace

Output::Output(const std::string& path) : path_(path), standard_(path == "-" || path == "/dev/stdout") {
  struct stat existing {};
  const bool exists = !standard_ && stat(path.c_str(), &existing) == 0;
  if (standard_ || path == "/dev/stderr") {
    file_ = FileDescriptor(fcntl(standard_ ? STDOUT_FILENO : STDERR_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1));
  } else if (exists && !S_ISREG(existing.st_mode)) {
    file_ = FileDescriptor(open(path.c_str(), O_WRONLY | O_CLOEXEC));
  } else if (exists ? access(path.c_str(), W_OK) == 0 : errno == ENOENT && !path.empty()) {
    target_ = past_links(path_);
    mode_ = exists ? existing.st_mode & 0777 : new_file_mode();
    const HeldSignals held;
    std::string name;
    file_ = create_beside_target(name);
    unlink(name.c_str());
  }
  if (!file_.is_open()) fail();
  struct stat opened {};
  fstat(file_.get(), &opened);
  may_block_ = !S_ISREG(opened.st_mode);
}

FileDescriptor Output::create_beside_target(std::string& name) const {
  name = std::filesystem::path(target_).parent_path() / ".benchjit-XXXXXX";
  FileDescriptor file(mkostemp(name.data(), O_CLOEXEC));
  if (!file.is_open()) fail();
  return file;
}

bool Output::wait_for_room() {
  constexpr int patience_ms = 250;
  pollfd request{file_.get(), POLLOUT, 0};
  while (!given_up_ && poll(&request, 1, patience_ms) == 0) given_up_ = HeldSignals::pending() != 0;
  return !given_up_;
}

void Output::flush() {
  for (std::string_view rest = buffer_; !rest.empty() && (!may_block_ || wait_for_room());) {
    // A pipe with any room takes PIPE_BUF bytes without blocking.
    const std::size_t bytes = may_block_ ? std::min<std::size_t>(rest.size(), PIPE_BUF) : rest.size();
    const ssize_t written = ::write(file_.get(), rest.data(), bytes);
    if (written < 0 && errno == EPIPE) break;  // A reader such as `head` has all that it wants.
    if (written < 0 && errno != EINTR && errno != EAGAIN) {
      buffer_.clear();
      fail();
    }
    if (written > 0) rest.remove_prefix(static_cast<std::size_t>(written));
  }
  buffer_.clear();
}

void Output::commit() {
  flush();
  if (target_.empty()) return;
  const HeldSignals held;
  std::string name;
  FileDescriptor copy = create_beside_target(name);
  fchmod(copy.get(), mode_);
  off_t offset = 0;
  ssize_t copied = 0;
  while ((copied = sendfile(copy.get(), file_.get(), &offset, INT_MAX / 2)) > 0) {
  }
  // Network file systems report a full disk only on closing.
  if (copied == 0 && close(copy.release()) == 0 && std::rename(name.c_str(), target_.c_str()) == 0) return;
  const int error = errno;
  unlink(name.c_str());
  errno = error;
  fail();
}

bool Output::is_terminal() const { return isatty(file_.get()) != 0; }

void Output::fail() const {
  const int error = errno;
  throw std::system_error(error, std::generic_category(),
                          "can't write " + (standard_ ? "standard output" : excerpt(path_)));
}

}  // namespace benchjit::driver
