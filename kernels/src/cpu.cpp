#include "benchjit/cpu.hpp"

#include <fstream>
#include <string>

namespace benchjit {
namespace {

// The compiler's probe also asks whether the operating system saves the registers.
std::optional<Isa> detect_isa() {
  __builtin_cpu_init();
  if (!__builtin_cpu_supports("sse4.1")) return std::nullopt;
  if (!__builtin_cpu_supports("avx") || !__builtin_cpu_supports("sse4.2")) return Isa::sse41;
  // No CPU has AVX2 and FMA without F16C, which clang 14's probe can't name.
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma") || !__builtin_cpu_supports("bmi") ||
      !__builtin_cpu_supports("bmi2")) {
    return Isa::avx;
  }
  if (!__builtin_cpu_supports("avx512f") || !__builtin_cpu_supports("avx512bw") ||
      !__builtin_cpu_supports("avx512dq") || !__builtin_cpu_supports("avx512vl")) {
    return Isa::avx2;
  }
  return __builtin_cpu_supports("avx512bf16") ? Isa::avx512_core_bf16 : Isa::avx512_core;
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
    if (type == "Instruction" || level > 3) continue;
    (level == 1 ? caches.l1 : level == 2 ? caches.l2 : caches.l3) = kibibytes * 1024;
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
