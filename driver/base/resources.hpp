// The limits that the system and control groups put on this process.
#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>

namespace benchjit::driver {

// Each is the tightest limit among the process's cgroup and those above it, in cgroup v1 or v2. `root` is the folder
// that holds proc/ and sys/.
std::optional<std::size_t> cgroup_memory_room(const std::filesystem::path& root = "/");
std::optional<double> cgroup_cpus(const std::filesystem::path& root = "/");

// How much more memory it may take: the least that the system, its cgroups, `ulimit -v` and `ulimit -d` leave.
std::size_t available_memory();

}  // namespace benchjit::driver
