#include "driver/run/preparation.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <fstream>
#include <iterator>
#include <optional>
#include <utility>

#include "benchjit/cpu.hpp"
#include "driver/base/file_descriptor.hpp"
#include "driver/base/parallel.hpp"
#include "driver/base/text.hpp"
#include "driver/base/vectors.hpp"
#include "driver/harness/check/checked_call.hpp"
#include "driver/harness/check/dumps.hpp"
#include "driver/harness/guarded_buffer.hpp"
#include "driver/harness/symbols.hpp"
#include "driver/run/child.hpp"

namespace benchjit::driver {
namespace {

struct NamedLibrary {
  Backend backend;
  std::optional<double> timeout_seconds;
  bool is_reference;  // Then there is no result to lay its failure on.
  std::vector<std::string> files_alone{};
};

std::vector<NamedLibrary> libraries_named_by(std::span<const Job> jobs) {
  std::vector<NamedLibrary> libraries;
  for (const Job& job : jobs) {
    const auto add = [&](const Backend& backend, bool is_reference) {
      const auto known = std::ranges::find(libraries, backend, &NamedLibrary::backend);
      if (known == libraries.end()) return libraries.push_back({backend, job.settings->timeout_seconds, is_reference});
      known->is_reference |= is_reference;
    };
    for (const Backend& backend : job.settings->backends) {
      if (backend.is_foreign()) add(backend, false);
    }
    if (std::string name = job.problem->reference_function(); !name.empty())
      add({Backend::Source::function, std::move(name)}, true);
  }
  return libraries;
}

// Returns the library's handle.
void* load(const Backend& backend, Plugins& plugins) {
  if (backend.is_plugin()) return plugins.try_emplace(backend.name, backend).first->second.library();
  load_symbol(backend.name);
  return load_library_of(backend.name);
}

// Loads the library in a child process, since its constructors and destructors may crash, exit or hang. If they do, it
// returns the fault and shows what the library printed. Otherwise it notes which files were loaded with the library.
std::optional<Violation> rehearse(NamedLibrary& library) {
  const MemoryFile output;
  const MemoryFile files;
  Child child([&](int /*socket*/, Activity& activity) {
    dup2(output.descriptor(), STDOUT_FILENO);
    dup2(output.descriptor(), STDERR_FILENO);
    activity.enter(Phase::loading, {0, library.backend, Result{}, {}});
    try {
      Plugins plugins;
      void* const handle = load(library.backend, plugins);
      for (const std::string& file : files_behind(handle)) std::ofstream(files.path(), std::ios::app) << file << '\0';
      // The destructors are tried here too, since in the parent they would run only after the report is written.
      run_destructors(library.backend, handle, activity);
    } catch (const std::exception&) {
      // The parent's own attempt will say why.
    }
    activity.leave();
  });
  std::optional<Violation> failure = child.await_end(library.timeout_seconds.value_or(library_timeout_seconds));
  if (failure) std::fputs(output.text().c_str(), stderr);
  std::ifstream stream(files.path());
  for (std::string file; std::getline(stream, file, '\0');) library.files_alone.push_back(file);
  return failure;
}

// Fills in the plugins, and the backends that are broken. Throws for a library that won't load, and for two that clash.
// Every rehearsal comes before the first library is loaded here, so that each shows what that library would get alone.
void load_libraries(std::span<const Job> jobs, Preparation& preparation) {
  std::vector<NamedLibrary> named = libraries_named_by(jobs);
  std::vector<LoadedLibrary>& sound = preparation.libraries;
  for (NamedLibrary& library : named) {
    const Backend& backend = library.backend;
    // A peer is known to load, and by itself it can't clash.
    const std::optional<Violation> failure = backend.is_peer() && named.size() == 1 ? std::nullopt : rehearse(library);
    if (!failure) {
      sound.push_back({backend, nullptr, library.files_alone});
    } else if (library.is_reference) {
      reject("the reference {} is broken: {}", excerpt(backend.name), failure->detail);
    } else {
      preparation.broken.emplace(backend.name, *failure);
    }
  }
  for (LoadedLibrary& library : sound) library.handle = load(library.backend, preparation.plugins);
  refuse_clashes(sound);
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

Preparation prepare(std::span<const Job> all_jobs) {
  // A listing must run nobody's code, and needs no files.
  std::vector<Job> jobs;
  std::ranges::remove_copy_if(all_jobs, std::back_inserter(jobs), &Job::is_listing);
  // Before a plugin's constructors can change OpenMP's count.
  default_threads();
  Preparation preparation;
  preparation.notes = machine_notes();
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
