#include "benchjit/cpu.hpp"

#include <cpuid.h>

#include <fstream>
#include <string>

namespace benchjit {
namespace {

// clang 14's probe has no name for it.
bool has_f16c() {
  unsigned features = 0;
  unsigned unused = 0;
  return __get_cpuid(1, &unused, &unused, &features, &unused) != 0 && (features & bit_F16C) != 0;
}

// The compiler's probe also asks whether the operating system saves the registers.
std::optional<Isa> detect_isa() {
  __builtin_cpu_init();
  if (!__builtin_cpu_supports("sse4.1")) return std::nullopt;
  if (!__builtin_cpu_supports("avx") || !__builtin_cpu_supports("sse4.2")) return Isa::sse41;
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma") || !__builtin_cpu_supports("bmi") ||
      !__builtin_cpu_supports("bmi2") || !has_f16c()) {
    return Isa::avx;
  }
  if (!__builtin_cpu_supports("avx512f") || !__builtin_cpu_supports("avx512bw") ||
      !__builtin_cpu_supports("avx512dq") || !__builtin_cpu_supports("avx512vl")) {
    return Isa::avx2;
  }
  if (!__builtin_cpu_supports("avx512vnni")) return Isa::avx512_core;
  return __builtin_cpu_supports("avx512bf16") ? Isa::avx512_core_bf16 : Isa::avx512_core_vnni;
}

// From sysfs, since hypervisors misreport caches through CPUID.
Caches read_caches() {
  Caches caches;
  for (int index = 0;; ++index) {
    const std::string folder = "/sys/devices/system/cpu/cpu0/cache/index" + std::to_string(index);
    int level = 0;
    std::string type;
    std::size_t kibibytes = 0;
    if (!(std::ifstream(folder + "/level") >> level)) return caches;
    std::ifstream(folder + "/type") >> type;
    std::ifstream(folder + "/size") >> kibibytes;
    if (type == "Instruction") continue;
    if (level == 1) caches.l1 = kibibytes * 1024;
    if (level == 2) caches.l2 = kibibytes * 1024;
    if (level == 3) caches.l3 = kibibytes * 1024;
  }
}

}  // namespace

std::optional<Isa> host_isa() {
  static const std::optional<Isa> isa = detect_isa();
  return isa;
}

bool host_supports(Isa isa) { return host_isa() >= isa; }

const Caches& host_caches() {
  static const Caches caches = read_caches();
  return caches;
}

}  // namespace benchjit
