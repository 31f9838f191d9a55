// Finds the files that come with the program, in a build tree or an installation, wherever that has been moved.
#pragma once

#include <filesystem>
#include <string_view>

namespace benchjit::driver {

// Our own batch files.
std::filesystem::path inputs_folder();

// The plugin for `onednn` or `xnnpack`, which is there only if that library was found at build time.
std::filesystem::path peer_path(std::string_view name);

}  // namespace benchjit::driver
