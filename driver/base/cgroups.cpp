#include "driver/base/cgroups.hpp"

#include <algorithm>
#include <fstream>
#include <string>
#include <vector>

#include "driver/base/text.hpp"

namespace benchjit::driver {
namespace {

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

}  // namespace

std::optional<std::size_t> read_figure(const std::filesystem::path& path, std::string_view key) {
  std::ifstream file(path);
  for (std::string word; !key.empty() && file >> word && word != key;) {
  }
  std::size_t figure = 0;
  return file >> figure ? std::optional(figure) : std::nullopt;
}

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

}  // namespace benchjit::driver
