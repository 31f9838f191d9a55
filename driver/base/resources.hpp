// The limits that the system and control groups put on this process.
#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>

namespace benchjit::driver {

// Each is the tightest of the process's group and those above it, in either version. `root` holds proc/ and sys/.
std::optional<std::size_t> cgroup_memory_room(const std::filesystem::path& root = "/");
std::optional<double> cgroup_cpus(const std::filesystem::path& root = "/");

// How much more memory it may take: the least that the system, its cgroups, `ulimit -v` and `ulimit -d` leave.
std::size_t available_memory();

}  // namespace benchjit::driver
