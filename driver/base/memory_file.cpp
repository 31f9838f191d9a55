#include "driver/base/memory_file.hpp"

#include <sys/mman.h>

#include <cerrno>
#include <fstream>
#include <iterator>
#include <system_error>

namespace benchjit::driver {

MemoryFile::MemoryFile() : file_(memfd_create("benchjit", MFD_CLOEXEC)) {
  if (!file_.is_open()) throw std::system_error(errno, std::generic_category(), "can't make a file in memory");
}

std::string MemoryFile::text() const {
  std::ifstream stream(path(), std::ios::binary);
  return {std::istreambuf_iterator<char>(stream), {}};
}

}  // namespace benchjit::driver
