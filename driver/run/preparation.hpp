// What is settled before the first job runs.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "driver/harness/plugin.hpp"
#include "driver/model/driver.hpp"

namespace benchjit::driver {

struct Preparation {
  Plugins plugins;
  std::vector<std::string> notes;  // Where the checks are less than they seem.
};

// Throws std::runtime_error for a plugin that won't load or a dump folder that can't be written.
Preparation prepare(std::span<const Job> jobs);

}  // namespace benchjit::driver
