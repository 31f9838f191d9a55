#include "driver/run/targets.hpp"

#include <algorithm>
#include <utility>

#include "benchjit/cpu.hpp"
#include "driver/base/parallel.hpp"
#include "driver/base/vectors.hpp"
#include "driver/model/repro.hpp"

namespace benchjit::driver {

Isa single_isa(const Settings& settings) {
  return std::ranges::max(settings.isas, {}, [](Isa isa) { return std::pair(host_supports(isa), isa); });
}

std::vector<Target> targets_of(const Settings& settings, const Plugins& plugins) {
  std::vector<Target> targets;
  std::vector<int> thread_counts;
  for (const int asked : settings.threads) add_once(thread_counts, granted_threads(asked));
  if (thread_counts.empty()) thread_counts.push_back(default_threads());
  for (const Backend& backend : settings.backends) {
    const auto loaded = plugins.find(backend.name);
    const Plugin* plugin = loaded == plugins.end() ? nullptr : &loaded->second;
    const bool has_one_isa = !backend.takes_target() || (plugin != nullptr && !plugin->runs_every_isa());
    for (const Isa isa : settings.isas) {
      // One that the CPU lacks stays, to be reported.
      if (has_one_isa && isa != single_isa(settings) && host_supports(isa)) continue;
      for (const int threads : backend.takes_target() ? thread_counts : std::vector{1}) {
        targets.push_back({backend, plugin, isa, threads, settings.prototype,
                           backend.is_foreign() && settings.leaves_open(isa), settings.allowances.onnx});
      }
    }
  }
  return targets;
}

std::optional<Isa> plugin_isa(const Job& job) {
  if (std::ranges::none_of(job.settings->backends, &Backend::is_plugin)) return std::nullopt;
  return single_isa(*job.settings);
}

bool may_use_threads(const Job& job) {
  constexpr std::uint64_t threaded_work = 128 << 10;
  if (job.piece) return false;
  return plugin_isa(job) || (job.settings->mode != Mode::generate && job.problem->work() >= threaded_work);
}

bool runs_alone(const Job& job) {
  if (job.piece) return false;
  return job.settings->is_timed() || may_use_threads(job) || !job.settings->dump_prefix.empty();
}

Result blank_result(const Job& job, const Target& target) {
  return blank_result(job.problem->describe(), *job.settings, target);
}

Result blank_result(const Description& problem, const Settings& settings, const Target& target) {
  Result result;
  result.repro = repro_line(problem, settings, target);
  result.backend = target.backend.name;
  result.isa = name(target.isa);
  result.threads = target.threads;
  return result;
}

}  // namespace benchjit::driver
