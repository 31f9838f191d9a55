#include "driver/harness/threads.hpp"

#include <fmt/format.h>
#include <omp.h>
#include <xmmintrin.h>

#include <algorithm>
#include <atomic>
#include <fstream>
#include <map>

#include "driver/base/stopwatch.hpp"
#include "driver/base/text.hpp"
#include "driver/harness/plugin.hpp"

namespace benchjit::driver {
namespace {

// A core is named by the first of its hardware threads.
int core_of(int cpu) {
  static std::map<int, int> known;
  const auto [entry, is_new] = known.try_emplace(cpu, cpu);
  if (is_new)
    std::ifstream(fmt::format("/sys/devices/system/cpu/cpu{}/topology/thread_siblings_list", cpu)) >> entry->second;
  return entry->second;
}

void confine_to(int cpu) {
  cpu_set_t current;
  sched_getaffinity(0, sizeof current, &current);
  if (CPU_COUNT(&current) == 1 && CPU_ISSET(cpu, &current)) return;
  CPU_ZERO(&current);
  CPU_SET(cpu, &current);
  sched_setaffinity(0, sizeof current, &current);
}

}  // namespace

bool threads_are_openmps(const Target& target) { return target.plugin == nullptr || target.plugin->uses_openmp(); }

void unbind_this_thread() {
  cpu_set_t all_places{};
  for (int place = 0; place < omp_get_num_places(); ++place) {
    std::vector<int> cpus(static_cast<std::size_t>(omp_get_place_num_procs(place)));
    omp_get_place_proc_ids(place, cpus.data());
    for (const int cpu : cpus) CPU_SET(cpu, &all_places);
  }
  if (CPU_COUNT(&all_places) != 0) sched_setaffinity(0, sizeof all_places, &all_places);
}

Pinning::Pinning() {
  if (!environment_value("OMP_PROC_BIND").empty()) return;
  if (omp_get_proc_bind() != omp_proc_bind_false || sched_getaffinity(0, sizeof allowed_, &allowed_) != 0) return;
  // Starting from the current CPU keeps runs that share a machine apart.
  const int current = std::max(sched_getcpu(), 0);
  std::map<int, int> taken_on_core;
  std::multimap<int, int> by_rank_in_core;
  for (int step = 0; step < CPU_SETSIZE; ++step) {
    const int cpu = (current + step) % CPU_SETSIZE;
    if (CPU_ISSET(cpu, &allowed_)) by_rank_in_core.emplace(taken_on_core[core_of(cpu)]++, cpu);
  }
  for (const auto& [rank, cpu] : by_rank_in_core) cpus_.push_back(cpu);
}

void Pinning::pin(int threads) {
  if (cpus_.empty()) return;
  largest_team_ = std::max(largest_team_, threads);
#pragma omp parallel num_threads(threads) if (threads > 1)
  confine_to(cpus_[static_cast<std::size_t>(omp_get_thread_num()) % cpus_.size()]);
}

void Pinning::pin_for(const Target& target) {
  if (target.threads == 1 || threads_are_openmps(target)) return pin(target.threads);
  if (!cpus_.empty()) sched_setaffinity(0, sizeof allowed_, &allowed_);
}

Pinning::~Pinning() {
  if (cpus_.empty()) return;
#pragma omp parallel num_threads(largest_team_)
  sched_setaffinity(0, sizeof allowed_, &allowed_);
}

bool starts_own_team(const Target& target) {
  return target.plugin != nullptr && target.plugin->uses_openmp() && target.threads > 1;
}

void gather_team(int threads) {
  // Bounded, since threads that share a CPU can't all be running.
  constexpr double patience_ns = 200e3;
  std::atomic<int> arrived = 0;
#pragma omp parallel num_threads(threads)
  {
    _mm_setcsr(_MM_MASK_MASK);
    ++arrived;
    for (const Stopwatch waiting; arrived < threads && waiting.ns() < patience_ns;) {
    }
  }
}

void inspect_team(int threads, Findings& findings) {
  std::atomic<unsigned> changed_to = _MM_MASK_MASK;
#pragma omp parallel num_threads(threads)
  if (const unsigned control = _mm_getcsr() & ~unsigned{_MM_EXCEPT_MASK}; control != _MM_MASK_MASK) {
    changed_to = control;
    _mm_setcsr(_MM_MASK_MASK);
  }
  if (changed_to == _MM_MASK_MASK) return;
  findings.add_violation(ViolationKind::abi,
                         fmt::format("MXCSR's control bits changed from {:#06x} to {:#06x} on a worker thread",
                                     _MM_MASK_MASK, changed_to.load()));
}

}  // namespace benchjit::driver
