// What a job runs on, and what it asks of the machine.
#pragma once

#include <optional>
#include <vector>

#include "driver/harness/plugin.hpp"
#include "driver/model/driver.hpp"
#include "driver/model/result.hpp"
#include "driver/model/settings.hpp"
#include "driver/model/trial.hpp"

namespace benchjit::driver {

std::vector<Target> targets_of(const Settings& settings, const Plugins& plugins);

// What a plugin that sees one ISA a process is given: the highest asked for that the CPU has, if there is one.
Isa single_isa(const Settings& settings);

// That ISA, for a job with a peer or a plugin.
std::optional<Isa> plugin_isa(const Job& job);

// False for a job so small that neither the harness nor our kernels start a team for it.
bool may_use_threads(const Job& job);

// Other jobs run side by side. Those with a --dump-prefix write the same files.
bool runs_alone(const Job& job);

// A passed result that names the target, and has its repro line.
Result blank_result(const Job& job, const Target& target);
Result blank_result(const Description& problem, const Settings& settings, const Target& target);

}  // namespace benchjit::driver
