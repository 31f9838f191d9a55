// The backends, ISAs and thread counts that a job runs on.
#pragma once

#include <optional>
#include <vector>

#include "driver/report/result.hpp"
#include "driver/run/plugin.hpp"
#include "driver/run/trial.hpp"
#include "driver/settings.hpp"

namespace benchjit::driver {

std::vector<Target> targets_of(const Settings& settings, const Plugins& plugins);

// What a plugin that sees one ISA a process is given: the highest asked for that the CPU has, if there is one.
Isa single_isa(const Settings& settings);

// A passed result that names the target.
Result blank_result(const Target& target);

}  // namespace benchjit::driver
