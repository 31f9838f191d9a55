// A file without a name, for what goes to a child process or comes from one.
#pragma once

#include <string>

#include "driver/base/file_descriptor.hpp"

namespace benchjit::driver {

class MemoryFile {
 public:
  // Throws std::system_error.
  MemoryFile();

  int descriptor() const { return file_.get(); }

  // Opens it afresh, at its start.
  std::string path() const { return "/proc/self/fd/" + std::to_string(descriptor()); }

  std::string text() const;

 private:
  FileDescriptor file_;
};

}  // namespace benchjit::driver
