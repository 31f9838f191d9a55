#include "driver/run/host.hpp"

#include <cpuid.h>
#include <fmt/chrono.h>
#include <omp.h>
#include <sys/utsname.h>

#include <array>
#include <ctime>

#include "driver/base/isa_names.hpp"
#include "driver/base/text.hpp"

namespace benchjit::driver {
namespace {

std::string cpu_brand() {
  std::array<unsigned, 13> words{};  // The last ends the string.
  for (std::size_t leaf = 0; leaf < 3; ++leaf) {
    unsigned* const to = &words[4 * leaf];
    __get_cpuid(0x80000002 + static_cast<unsigned>(leaf), to, to + 1, to + 2, to + 3);
  }
  return std::string(trimmed(reinterpret_cast<const char*>(words.data())));
}

std::string utc_now() { return fmt::format("{:%FT%TZ}", fmt::gmtime(std::time(nullptr))); }

Host this_host() {
  utsname system{};
  uname(&system);
  Host host{cpu_brand(), {}, omp_get_num_procs(), host_caches(), fmt::format("{} {}", system.sysname, system.release)};
  for (const Isa isa : usable_isas()) host.isas.emplace_back(name(isa));
  return host;
}

}  // namespace

std::string_view tool_version() { return BENCHJIT_VERSION; }

ReportHeader header_for_now() { return {std::string(tool_version()), this_host(), {}, 0, utc_now(), {}}; }

}  // namespace benchjit::driver
