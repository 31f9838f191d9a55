// What is settled before the first job runs.
#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "driver/harness/library_clashes.hpp"
#include "driver/harness/plugin.hpp"
#include "driver/model/driver.hpp"
#include "driver/model/result.hpp"

namespace benchjit::driver {

struct Preparation {
  Plugins plugins;
  std::vector<LoadedLibrary> libraries;
  std::map<std::string, Violation> broken;  // The backends that crash, exit or hang as they load.
  std::vector<std::string> notes;           // Where the checks are less than they seem.
};

// Throws for libraries that won't load, tensor files that don't fit, or a dump folder that can't be written.
Preparation prepare(std::span<const Job> all_jobs);

}  // namespace benchjit::driver
