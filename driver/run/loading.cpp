#include "driver/run/loading.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <fstream>
#include <optional>
#include <stdexcept>

#include "driver/base/memory_file.hpp"
#include "driver/base/text.hpp"
#include "driver/harness/library_clashes.hpp"
#include "driver/harness/symbols.hpp"
#include "driver/run/rehearsal.hpp"

namespace benchjit::driver {
namespace {

struct NamedLibrary {
  Backend backend;
  std::optional<double> timeout_seconds;
  bool is_reference;  // Then there is no result to lay its failure on.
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

std::vector<std::string> zero_ended_texts(const MemoryFile& file) {
  std::vector<std::string> texts;
  std::ifstream stream(file.path());
  for (std::string text; std::getline(stream, text, '\0');) texts.push_back(text);
  return texts;
}

}  // namespace

// Every rehearsal comes before the first library is loaded here, so that each shows what that library would get alone.
void load_libraries(std::span<const Job> jobs, Preparation& preparation) {
  const std::vector<NamedLibrary> named = libraries_named_by(jobs);
  std::vector<LoadedLibrary>& sound = preparation.libraries;
  for (const NamedLibrary& library : named) {
    const Backend& backend = library.backend;
    const MemoryFile files;
    const auto rehearse = [&] {
      void* const handle = load(backend, preparation.plugins);
      std::ofstream stream(files.path());
      for (const std::string& file : files_behind(handle)) stream << file << '\0';
      return handle;
    };
    // A peer is known to load.
    const bool is_rehearsed = !backend.is_peer() || named.size() > 1;
    if (const auto failure =
            is_rehearsed ? rehearse_loading(backend, library.timeout_seconds, rehearse) : std::nullopt) {
      if (library.is_reference) {
        throw std::invalid_argument(
            fmt::format("the reference {} is broken: {}", excerpt(backend.name), failure->detail));
      }
      preparation.broken.emplace(backend.name, *failure);
    } else {
      sound.push_back({backend, nullptr, zero_ended_texts(files)});
    }
  }
  for (LoadedLibrary& library : sound) library.handle = load(library.backend, preparation.plugins);
  refuse_clashes(sound);
}

}  // namespace benchjit::driver
