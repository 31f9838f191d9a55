#include "driver/harness/library_clashes.hpp"

#include <dlfcn.h>
#include <fmt/core.h>
#include <link.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <iterator>
#include <map>
#include <optional>
#include <stdexcept>

#include "driver/base/text.hpp"
#include "driver/base/vectors.hpp"
#include "driver/harness/elf_symbols.hpp"

namespace benchjit::driver {
namespace {

std::vector<const link_map*> maps_behind(void* library) {
  std::vector<const link_map*> maps{map_of(library)};
  for (std::size_t next = 0; next < maps.size(); ++next) {
    for (const Elf64_Xword name : dynamic_values(*maps[next], DT_NEEDED)) {
      const auto* const strings = reinterpret_cast<const char*>(dynamic_values(*maps[next], DT_STRTAB).at(0));
      void* const needed = dlopen(strings + name, RTLD_LAZY | RTLD_NOLOAD);
      if (needed != nullptr) add_once(maps, map_of(needed));
    }
  }
  return maps;
}

bool have_same_bytes(const std::string& first, const std::string& second) {
  if (first == second) return true;
  std::ifstream a(first, std::ios::binary);
  std::ifstream b(second, std::ios::binary);
  using Bytes = std::istreambuf_iterator<char>;
  return std::equal(Bytes(a), Bytes(), Bytes(b), Bytes());
}

[[noreturn]] void refuse_pair(std::string_view first, std::string_view second, std::string_view cause) {
  throw std::runtime_error(printable(fmt::format(
      "{} and {} can't share a run: {}. Check each in a run of its own, or compare them with `benchjit ab`, "
      "which gives each its own process",
      first, second, cause)));
}

// The loader keeps one library of each name, the first that anyone needed.
void refuse_other_builds(const LoadedLibrary& library, std::span<const LoadedLibrary> libraries) {
  const std::vector<std::string> files = files_behind(library.handle);
  const auto [own, got] = std::ranges::mismatch(library.files_alone, files, have_same_bytes);
  if (own == library.files_alone.end() || got == files.end()) return;
  const auto first = std::ranges::find_if(
      libraries, [&file = *got](const LoadedLibrary& other) { return contains(other.files_alone, file); });
  refuse_pair(first != libraries.end() ? first->backend.name : "benchjit", library.backend.name,
              fmt::format("the second needs {}, and would get {} in its place", *own, *got));
}

// What these hold is the same for all their users.
bool is_of_a_common_library(std::string_view variable) {
  constexpr std::string_view guard = "guard variable for ";
  if (variable.starts_with(guard)) variable.remove_prefix(guard.size());
  constexpr std::array<std::string_view, 3> spaces{"std::", "__gnu_cxx::", "Xbyak::"};
  return std::ranges::any_of(spaces, [&](std::string_view space) { return variable.starts_with(space); });
}

struct Definition {
  const LoadedLibrary* user;
  const link_map* file;
  std::optional<std::string_view> constant;  // Its bytes, unless they can change.
};

// GCC marks an inline variable, or a static one in an inline function or a template, as unique. The loader then binds
// every library to the first definition that it met, however they were loaded.
void refuse_shared_variables(std::span<const LoadedLibrary> libraries) {
  const auto is_unique = [](const Elf64_Sym& symbol) { return ELF64_ST_BIND(symbol.st_info) == STB_GNU_UNIQUE; };
  std::vector<const link_map*> seen = maps_behind(dlopen(nullptr, RTLD_LAZY));
  std::map<std::string, Definition> definitions;
  for (const LoadedLibrary& library : libraries) {
    for (const link_map* file : maps_behind(library.handle)) {
      if (contains(seen, file)) continue;
      seen.push_back(file);
      for (const ElfSymbol& variable : symbols_in(file->l_name, is_unique)) {
        if (is_of_a_common_library(variable.name)) continue;
        Definition own{&library, file, std::nullopt};
        if (!variable.is_writable) {
          own.constant.emplace(reinterpret_cast<const char*>(file->l_addr + variable.entry.st_value),
                               variable.entry.st_size);
        }
        const Definition& first = definitions.try_emplace(variable.name, own).first->second;
        if (first.user == &library || (own.constant && own.constant == first.constant)) continue;
        refuse_pair(first.user->backend.name, library.backend.name,
                    fmt::format("both define the C++ variable {}, and the second would use the first's, unless it is "
                                "built with -fno-gnu-unique",
                                variable.name));
      }
    }
  }
}

}  // namespace

std::vector<std::string> files_behind(void* library) {
  return each_of(maps_behind(library), [](const link_map* map) { return std::string(map->l_name); });
}

void refuse_clashes(std::span<const LoadedLibrary> libraries) {
  if (libraries.size() < 2) return;
  for (const LoadedLibrary& library : libraries) refuse_other_builds(library, libraries);
  refuse_shared_variables(libraries);
}

}  // namespace benchjit::driver
