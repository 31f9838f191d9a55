#include "driver/base/resources.hpp"

#include <sys/resource.h>

#include <algorithm>
#include <fstream>
#include <limits>
#include <string>
#include <string_view>
#include <vector>

#include "driver/base/parallel.hpp"
#include "driver/base/text.hpp"

namespace benchjit::driver {
namespace {

// The number after `key` in a file such as those of /proc, or its first word if there is no key.
std::optional<std::size_t> read_figure(const std::filesystem::path& path, std::string_view key = {}) {
  std::ifstream file(path);
  for (std::string word; !key.empty() && file >> word && word != key;) {
  }
  std::size_t figure = 0;
  return file >> figure ? std::optional(figure) : std::nullopt;
}

// A line of /proc/self/cgroup is ID:CONTROLLERS:PATH. Version 2 names no controllers, and has one tree for all.
std::vector<std::filesystem::path> cgroup_folders(const std::filesystem::path& root, std::string_view controller) {
  std::vector<std::filesystem::path> folders;
  std::ifstream groups(root / "proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    const std::vector<std::string_view> fields = split(line, ':');
    if (fields.size() < 3 || (!fields[1].empty() && std::ranges::count(split(fields[1], ','), controller) == 0))
      continue;
    const std::filesystem::path tree = root / "sys/fs/cgroup" / (fields[1].empty() ? "" : controller);
    // The path runs to the end of the line, colons and all.
    for (std::filesystem::path group = fields[2].data();; group = group.parent_path()) {
      folders.push_back(tree / group.relative_path());
      if (!group.has_relative_path()) break;
    }
  }
  return folders;
}

template <class T>
void tighten(std::optional<T>& limit, T other) {
  limit = std::min(limit.value_or(other), other);
}

constexpr std::size_t unlimited = std::numeric_limits<std::size_t>::max();

std::size_t room_under(std::size_t limit, std::size_t used) { return limit - std::min(limit, used); }

std::size_t rlimit_room(int resource, std::string_view used_key) {
  rlimit limit{};
  if (getrlimit(resource, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY) return unlimited;
  const std::size_t stacks_and_guards = (64 + 16 * static_cast<std::size_t>(default_threads())) << 20;
  return room_under(limit.rlim_cur, 1024 * read_figure("/proc/self/status", used_key).value_or(0) + stacks_and_guards);
}

}  // namespace

std::optional<std::size_t> cgroup_memory_room(const std::filesystem::path& root) {
  std::optional<std::size_t> room;
  for (const std::filesystem::path& folder : cgroup_folders(root, "memory")) {
    // The page cache isn't counted as used, since it gives way.
    const auto consider = [&](std::string_view limit_file, std::string_view used_key) {
      const std::optional<std::size_t> limit = read_figure(folder / limit_file);
      if (limit) tighten(room, *limit - std::min(*limit, read_figure(folder / "memory.stat", used_key).value_or(0)));
    };
    consider("memory.max", "anon");
    consider("memory.limit_in_bytes", "total_rss");
  }
  return room;
}

std::optional<double> cgroup_cpus(const std::filesystem::path& root) {
  std::optional<double> cpus;
  for (const std::filesystem::path& folder : cgroup_folders(root, "cpu")) {
    // No limit is `max` in version 2, and -1 in version 1.
    double quota = 0;
    double period = 0;
    std::ifstream(folder / "cpu.max") >> quota >> period;
    std::ifstream(folder / "cpu.cfs_quota_us") >> quota;
    std::ifstream(folder / "cpu.cfs_period_us") >> period;
    if (quota > 0 && period > 0) tighten(cpus, quota / period);
  }
  return cpus;
}

std::size_t available_memory() {
  return std::min({1024 * read_figure("/proc/meminfo", "MemAvailable:").value_or(unlimited / 1024),
                   cgroup_memory_room().value_or(unlimited), rlimit_room(RLIMIT_AS, "VmSize:"),
                   rlimit_room(RLIMIT_DATA, "VmData:")});
}

}  // namespace benchjit::driver
