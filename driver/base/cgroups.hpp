// The limits that control groups put on this process.
#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <string_view>

namespace benchjit::driver {

// The number after `key` in a file such as those of /proc, or its first word if there is no key.
std::optional<std::size_t> read_figure(const std::filesystem::path& path, std::string_view key = {});

// Each is the tightest of the process's group and those above it, in either version. `root` holds proc/ and sys/.
std::optional<std::size_t> cgroup_memory_room(const std::filesystem::path& root = "/");
std::optional<double> cgroup_cpus(const std::filesystem::path& root = "/");

}  // namespace benchjit::driver
