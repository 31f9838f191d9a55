#include "driver/run/preparation.hpp"

#include <fmt/format.h>

#include <set>
#include <utility>

#include "benchjit/cpu.hpp"
#include "driver/base/parallel.hpp"
#include "driver/harness/check/checked_call.hpp"
#include "driver/harness/check/dumps.hpp"
#include "driver/harness/check/masked_load_probe.hpp"
#include "driver/harness/symbols.hpp"
#include "driver/run/rehearsal.hpp"

namespace benchjit::driver {
namespace {

void load_plugins(const Settings& settings, Preparation& preparation) {
  for (const Backend& backend : settings.backends) {
    if (!is_plugin(backend) || preparation.plugins.contains(backend.name) ||
        preparation.broken.contains(backend.name)) {
      continue;
    }
    std::optional<Violation> failure;
    if (backend.kind != Backend::Kind::peer) {
      failure = rehearse_loading(backend, settings.timeout_seconds, [&] { const Plugin loaded(backend); });
    }
    if (failure) {
      preparation.broken.emplace(backend.name, *failure);
    } else {
      preparation.plugins.try_emplace(backend.name, backend);
    }
  }
}

void load_functions(const Settings& settings, Preparation& preparation) {
  for (const Backend& backend : settings.backends) {
    if (backend.kind != Backend::Kind::function || preparation.broken.contains(backend.name)) continue;
    const auto load = [&] { load_symbol(backend.name); };
    if (const std::optional<Violation> failure = rehearse_loading(backend, settings.timeout_seconds, load)) {
      preparation.broken.emplace(backend.name, *failure);
    } else {
      load();
    }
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
  Preparation preparation{.plugins = {}, .broken = {}, .notes = machine_notes()};
  std::set<int> refused_counts;
  const Job* previous = nullptr;
  for (const Job& job : jobs) {
    const Settings& settings = *job.settings;
    const bool is_new_problem = previous == nullptr || previous->problem != job.problem;
    const bool is_new_settings = previous == nullptr || previous->settings != job.settings;
    previous = &job;
    if (is_new_problem && !settings.buffer_prefix.empty()) validate_tensor_files(settings.buffer_prefix, *job.problem);
    if (!is_new_settings) continue;
    load_plugins(settings, preparation);
    load_functions(settings, preparation);
    if (!settings.dump_code_folder.empty()) prepare_code_folder(settings.dump_code_folder);
    for (const int asked : settings.threads) {
      if (granted_threads(asked) == asked || !refused_counts.insert(asked).second) continue;
      preparation.notes.push_back(
          fmt::format("OpenMP grants {} of the {} threads asked for", granted_threads(asked), asked));
    }
  }
  return preparation;
}

}  // namespace benchjit::driver
