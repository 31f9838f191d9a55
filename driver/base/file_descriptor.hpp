// Owns a file descriptor, or a file in memory.
#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <fstream>
#include <iterator>
#include <string>
#include <system_error>
#include <utility>

namespace benchjit::driver {

class FileDescriptor {
 public:
  explicit FileDescriptor(int number = -1) : number_(number) {}
  FileDescriptor(FileDescriptor&& other) noexcept : number_(other.release()) {}
  FileDescriptor& operator=(FileDescriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~FileDescriptor() {
    if (is_open()) close(number_);
  }

  bool is_open() const { return number_ >= 0; }
  int get() const { return number_; }
  int release() { return std::exchange(number_, -1); }

 private:
  int number_;
};

// A file without a name, for what goes to a child process or comes from one.
class MemoryFile {
 public:
  // Throws std::system_error.
  MemoryFile() : file_(memfd_create("benchjit", MFD_CLOEXEC)) {
    if (!file_.is_open()) throw std::system_error(errno, std::generic_category(), "can't make a file in memory");
  }

  int descriptor() const { return file_.get(); }

  // A path that opens the file again, at its start.
  std::string path() const { return "/proc/self/fd/" + std::to_string(descriptor()); }

  std::string text() const {
    std::ifstream stream(path(), std::ios::binary);
    return {std::istreambuf_iterator<char>(stream), {}};
  }

 private:
  FileDescriptor file_;
};

}  // namespace benchjit::driver
