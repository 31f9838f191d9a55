#include "driver/base/installation.hpp"

#include <string>

namespace benchjit::driver {
namespace {

// A build tree has share/ and lib/ beside the program, and an installation has them beside bin/.
std::filesystem::path installation_prefix() {
  std::error_code ignored;
  const auto folder = std::filesystem::read_symlink("/proc/self/exe", ignored).parent_path();
  return std::filesystem::exists(folder / "share/benchjit", ignored) ? folder : folder.parent_path();
}

}  // namespace

std::filesystem::path inputs_folder() { return installation_prefix() / "share/benchjit/inputs"; }

std::filesystem::path peer_path(std::string_view name) {
  return installation_prefix() / "lib/benchjit" / (std::string(name) + ".so");
}

}  // namespace benchjit::driver
