#include "driver/base/available_memory.hpp"

#include <sys/resource.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <limits>
#include <optional>
#include <string>
#include <string_view>

#include "driver/base/parallel.hpp"

namespace benchjit::driver {
namespace {

constexpr std::size_t unlimited = std::numeric_limits<std::size_t>::max();

// The number after `key`, or the file's first word if there is no key.
std::optional<std::size_t> read_figure(const std::filesystem::path& path, std::string_view key = {}) {
  std::ifstream file(path);
  for (std::string word; !key.empty() && file >> word && word != key;) {
  }
  std::size_t figure = 0;
  return file >> figure ? std::optional(figure) : std::nullopt;
}

std::size_t room_under(std::size_t limit, std::size_t used) { return limit - std::min(limit, used); }

struct CgroupFiles {
  std::string_view marker;  // Precedes the group's path in /proc/self/cgroup.
  std::string_view mount;
  std::string_view limit;
  std::string_view used_key;  // The page cache isn't counted, since it gives way.
};

std::size_t cgroup_room(const CgroupFiles& files) {
  std::size_t room = unlimited;
  std::ifstream groups("/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    const std::size_t marker = line.find(files.marker);
    if (marker == std::string::npos) continue;
    for (std::filesystem::path group = line.substr(marker + files.marker.size());; group = group.parent_path()) {
      const std::filesystem::path folder = files.mount / group.relative_path();
      if (const std::optional<std::size_t> limit = read_figure(folder / files.limit)) {
        room = std::min(room, room_under(*limit, read_figure(folder / "memory.stat", files.used_key).value_or(0)));
      }
      if (!group.has_relative_path()) break;
    }
  }
  return room;
}

std::size_t rlimit_room(int resource, std::string_view used_key) {
  rlimit limit{};
  if (getrlimit(resource, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY) return unlimited;
  const std::size_t stacks_and_guards = (64 + 16 * static_cast<std::size_t>(default_threads())) << 20;
  return room_under(limit.rlim_cur, 1024 * read_figure("/proc/self/status", used_key).value_or(0) + stacks_and_guards);
}

}  // namespace

std::size_t available_memory() {
  return std::min({1024 * read_figure("/proc/meminfo", "MemAvailable:").value_or(unlimited / 1024),
                   cgroup_room({"0::", "/sys/fs/cgroup", "memory.max", "anon"}),
                   cgroup_room({":memory:", "/sys/fs/cgroup/memory", "memory.limit_in_bytes", "total_rss"}),
                   rlimit_room(RLIMIT_AS, "VmSize:"), rlimit_room(RLIMIT_DATA, "VmData:")});
}

}  // namespace benchjit::driver
