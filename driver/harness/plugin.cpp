#include "driver/harness/plugin.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <stdexcept>

#include "driver/base/limits.hpp"

namespace benchjit::driver {
namespace {

std::runtime_error load_error(const Backend& backend, std::string_view cause) {
  return std::runtime_error(fmt::format("backend {} won't load: {}", backend.name, cause));
}

void* open_library(const Backend& backend) {
  // Without a slash, dlopen would search the library path instead of this folder.
  const std::filesystem::path path = std::filesystem::absolute(backend.file());
  if (backend.is_peer() && !std::filesystem::exists(path)) {
    throw load_error(backend, fmt::format("there is no {}; it is built where CMake finds its library", path.string()));
  }
  void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) {
    std::string cause = dlerror();
    if (cause.find(": version `") != std::string::npos) {
      cause += ". Put the folder that holds its own, newer runtime libraries on LD_LIBRARY_PATH";
    }
    throw load_error(backend, cause);
  }
  return library;
}

const benchjit_plugin* table_in(void* library, const Backend& backend) {
  const auto get = reinterpret_cast<decltype(&benchjit_get_plugin)>(dlsym(library, "benchjit_get_plugin"));
  if (get == nullptr) throw load_error(backend, "it doesn't export benchjit_get_plugin");
  const benchjit_plugin* table = get();
  if (table == nullptr) throw load_error(backend, "benchjit_get_plugin returned null");
  if (table->version != BENCHJIT_PLUGIN_VERSION) {
    throw load_error(backend, fmt::format("it is built for interface version {}, but this benchjit has version {}",
                                          table->version, BENCHJIT_PLUGIN_VERSION));
  }
  if (table->create == nullptr) throw load_error(backend, "its `create` is null");
  if (table->overread_bytes > 4096) throw load_error(backend, "its `overread_bytes` is above 4096");
  return table;
}

// A plugin's table may end short of the members that its flags don't name.
Allowances allowances_in(const benchjit_plugin& table, const Backend& backend) {
  const auto has = [&](unsigned flag) { return (table.flags & flag) != 0; };
  const Allowances flagged{.signed_zero = has(BENCHJIT_ALLOW_SIGNED_ZERO),
                           .subnormals = has(BENCHJIT_ALLOW_SUBNORMALS),
                           .nonfinite = has(BENCHJIT_ALLOW_NONFINITE),
                           .ulp = has(BENCHJIT_ALLOW_ULP) ? std::clamp(table.allowed_ulp, 0, limits::ulp) : 0};
  if (!has(BENCHJIT_ALLOW_LIST) || table.allow == nullptr) return flagged;
  try {
    return flagged | parse_allowances(table.allow);
  } catch (const std::invalid_argument& error) {
    throw load_error(backend, fmt::format("in its `allow`, {}", error.what()));
  }
}

}  // namespace

Plugin::Plugin(const Backend& backend)
    : library_(open_library(backend)),
      table_(table_in(library_, backend)),
      allowances_(allowances_in(*table_, backend)),
      // This looks in the libraries that it needs too.
      uses_openmp_(dlsym(library_, "GOMP_parallel") != nullptr) {}

}  // namespace benchjit::driver
