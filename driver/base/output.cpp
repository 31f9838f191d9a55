#include "driver/base/output.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <system_error>

#include "driver/base/text.hpp"

namespace benchjit::driver {
namespace {

// The file at the end need not exist yet.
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
    descriptor_ = fcntl(standard_ ? STDOUT_FILENO : STDERR_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  } else if (exists && !S_ISREG(existing.st_mode)) {
    descriptor_ = open(path.c_str(), O_WRONLY | O_CLOEXEC);
  } else if (exists ? access(path.c_str(), W_OK) == 0 : errno == ENOENT && !path.empty()) {
    open_beside_target();
  }
  if (descriptor_ < 0) fail();
  if (!temporary_.empty()) fchmod(descriptor_, exists ? existing.st_mode & 0777 : new_file_mode());
}

Output::~Output() {
  close(descriptor_);
  if (!temporary_.empty()) unlink(temporary_.c_str());
}

void Output::open_beside_target() {
  const std::filesystem::path target = past_links(path_);
  target_ = target;
  temporary_ = target.parent_path() / ".benchjit-XXXXXX";
  descriptor_ = mkostemp(temporary_.data(), O_CLOEXEC);
}

void Output::flush() {
  for (std::string_view rest = buffer_; !rest.empty();) {
    const ssize_t written = ::write(descriptor_, rest.data(), rest.size());
    if (written < 0 && errno == EPIPE) break;  // A reader such as `head` has all that it wants.
    if (written < 0 && errno != EINTR) fail();
    if (written > 0) rest.remove_prefix(static_cast<std::size_t>(written));
  }
  buffer_.clear();
}

void Output::commit() {
  flush();
  if (temporary_.empty()) return;
  // Network file systems report a full disk only on closing.
  if (close(std::exchange(descriptor_, -1)) != 0 || std::rename(temporary_.c_str(), target_.c_str()) != 0) fail();
  temporary_.clear();
}

bool Output::is_terminal() const { return isatty(descriptor_) != 0; }

void Output::fail() const {
  const int error = errno;
  throw std::system_error(error, std::generic_category(),
                          "can't write " + (standard_ ? "standard output" : excerpt(path_)));
}

}  // namespace benchjit::driver
