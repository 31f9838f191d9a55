// What is settled before the first job runs.
#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "driver/harness/plugin.hpp"
#include "driver/model/driver.hpp"
#include "driver/model/result.hpp"

namespace benchjit::driver {

struct Preparation {
  Plugins plugins;
  std::map<std::string, Violation> broken;  // The backends that crash, exit or hang as they load.
  std::vector<std::string> notes;           // Where the checks are less than they seem.
};

// Throws for a plugin that won't load, a tensor file that doesn't fit, or a dump folder that can't be written.
Preparation prepare(std::span<const Job> jobs);

}  // namespace benchjit::driver
