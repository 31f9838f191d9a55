#include "driver/base/available_memory.hpp"

#include <sys/resource.h>

#include <algorithm>
#include <limits>
#include <string_view>

#include "driver/base/cgroups.hpp"
#include "driver/base/parallel.hpp"

namespace benchjit::driver {
namespace {

constexpr std::size_t unlimited = std::numeric_limits<std::size_t>::max();

std::size_t room_under(std::size_t limit, std::size_t used) { return limit - std::min(limit, used); }

std::size_t rlimit_room(int resource, std::string_view used_key) {
  rlimit limit{};
  if (getrlimit(resource, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY) return unlimited;
  const std::size_t stacks_and_guards = (64 + 16 * static_cast<std::size_t>(default_threads())) << 20;
  return room_under(limit.rlim_cur, 1024 * read_figure("/proc/self/status", used_key).value_or(0) + stacks_and_guards);
}

}  // namespace

std::size_t available_memory() {
  return std::min({1024 * read_figure("/proc/meminfo", "MemAvailable:").value_or(unlimited / 1024),
                   cgroup_memory_room().value_or(unlimited), rlimit_room(RLIMIT_AS, "VmSize:"),
                   rlimit_room(RLIMIT_DATA, "VmData:")});
}

}  // namespace benchjit::driver
