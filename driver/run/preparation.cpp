#include "driver/run/preparation.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <utility>

#include "benchjit/cpu.hpp"
#include "driver/base/add_once.hpp"
#include "driver/base/parallel.hpp"
#include "driver/harness/check/checked_call.hpp"
#include "driver/harness/check/code_dump.hpp"
#include "driver/harness/check/masked_load_probe.hpp"
#include "driver/harness/check/tensor_files.hpp"
#include "driver/run/loading.hpp"

namespace benchjit::driver {
namespace {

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

Preparation prepare(std::span<const Job> all_jobs) {
  // A listing must run nobody's code, and needs no files.
  std::vector<Job> jobs;
  std::ranges::remove_copy_if(all_jobs, std::back_inserter(jobs), &Job::is_listing);
  // Before a plugin's constructors can change OpenMP's count.
  default_threads();
  Preparation preparation{.plugins = {}, .libraries = {}, .broken = {}, .notes = machine_notes()};
  load_libraries(jobs, preparation);
  validate_tensor_files(jobs);
  const Settings* previous = nullptr;
  for (const Job& job : jobs) {
    const Settings& settings = *job.settings;
    if (std::exchange(previous, &settings) == &settings) continue;
    if (!settings.dump_code_folder.empty()) prepare_code_folder(settings.dump_code_folder);
    for (const int asked : settings.threads) {
      if (granted_threads(asked) == asked) continue;
      add_once(preparation.notes,
               fmt::format("OpenMP grants {} of the {} threads asked for", granted_threads(asked), asked));
    }
  }
  return preparation;
}

}  // namespace benchjit::driver
