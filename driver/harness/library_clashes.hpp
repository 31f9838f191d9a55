// Finds libraries that can't be in one process without one running on the other's code or data.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "driver/model/settings.hpp"

namespace benchjit::driver {

// The files of a loaded library and of all that it needs, as the loader has resolved them in this process.
std::vector<std::string> files_behind(void* library);

struct LoadedLibrary {
  Backend backend;
  void* handle;
  std::vector<std::string> files_alone;  // Its `files_behind` in a process that had loaded none of the others.
};

// Throws std::runtime_error, naming the two and what they would share.
void refuse_clashes(std::span<const LoadedLibrary> libraries);

}  // namespace benchjit::driver
