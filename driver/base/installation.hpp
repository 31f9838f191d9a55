// Finds the files that come with the program, in a build tree or an installation, wherever that has been moved.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace benchjit::driver {

// A build tree has share/ and lib/ beside the program, and an installation has them beside bin/.
inline std::filesystem::path installation_prefix() {
  std::error_code ignored;
  const auto folder = std::filesystem::read_symlink("/proc/self/exe", ignored).parent_path();
  return std::filesystem::exists(folder / "share/benchjit", ignored) ? folder : folder.parent_path();
}

// Our own batch files.
inline std::filesystem::path inputs_folder() { return installation_prefix() / "share/benchjit/inputs"; }

// The plugin for a peer such as `onednn`, which is there only if that library was found at build time.
inline std::filesystem::path peer_path(std::string_view name) {
  return installation_prefix() / "lib/benchjit" / (std::string(name) + ".so");
}

}  // namespace benchjit::driver
