#include "driver/run/preparation.hpp"

#include <utility>

#include "benchjit/cpu.hpp"
#include "driver/base/parallel.hpp"
#include "driver/harness/check/checked_call.hpp"
#include "driver/harness/check/dumps.hpp"
#include "driver/harness/check/masked_load_probe.hpp"

namespace benchjit::driver {
namespace {

void load_plugins(const Settings& settings, Plugins& plugins) {
  for (const Backend& backend : settings.backends) {
    if (is_plugin(backend)) plugins.try_emplace(backend.name, backend);
  }
}

// Workers inherit the answers of these probes.
std::vector<std::string> machine_notes() {
  std::vector<std::string> notes;
  if (masked_lanes_fault()) {
    notes.emplace_back("masked loads fault on their masked-off lanes here, so guard pages leave one vector of slack");
  }
  if (host_supports(Isa::avx) && !can_see_dirty_upper_halves()) {
    notes.emplace_back("this CPU can't show a missing vzeroupper, so it is looked for in decoded code alone");
  }
  return notes;
}

}  // namespace

Preparation prepare(std::span<const Job> jobs) {
  // Before a plugin's constructors can change OpenMP's count.
  default_threads();
  Preparation preparation{{}, machine_notes()};
  const Settings* previous = nullptr;
  for (const Job& job : jobs) {
    if (std::exchange(previous, job.settings.get()) == job.settings.get()) continue;
    load_plugins(*job.settings, preparation.plugins);
    if (!job.settings->dump_code_folder.empty()) prepare_code_folder(job.settings->dump_code_folder);
  }
  return preparation;
}

}  // namespace benchjit::driver
