#include "driver/explore/laggards.hpp"

#include <algorithm>

#include "driver/model/names.hpp"
#include "driver/model/repro.hpp"
#include "driver/report/text/wording.hpp"

namespace benchjit::driver {
namespace {

std::string repro_of_both(const Job& job, Target first, const Target& other) {
  const bool has_signature = first.backend.takes_signature() || other.backend.takes_signature();
  first.backend.name += ',' + other.backend.name;
  first.may_exceed_isa |= other.may_exceed_isa;
  const std::string line = repro_line(job.problem->describe(), *job.settings, first);
  return has_signature ? fmt::format("--signature={} {}", name_in(prototype_names, first.prototype), line) : line;
}

}  // namespace

std::optional<Laggard> laggard_of(const Attempt& attempt, const Attempts& attempts) {
  const std::vector<Target> targets = attempts.targets(attempt.job);
  const std::vector<Backend>& backends = attempt.job.settings->backends;
  if (attempt.results.size() < targets.size()) return std::nullopt;
  std::optional<Laggard> worst;
  for (std::size_t own = 0; own < targets.size() && targets[own].backend == backends.front(); ++own) {
    const std::optional<Timing>& timing = attempt.results[own].timing;
    if (!timing) continue;
    const auto is_worse = [&](double best_ns) {
      return best_ns > 0 && (!worst || timing->median_ns / best_ns > worst->lag());
    };
    if (backends.size() == 1 && is_worse(timing->limit_ns))
      worst = {attempt.draft,    attempt.job, timing->median_ns,
               timing->limit_ns, "the limit", attempt.results[own].repro};
    for (std::size_t other = 0; other < targets.size(); ++other) {
      const std::optional<Timing>& rival = attempt.results[other].timing;
      const bool is_fair = targets[other].isa == targets[own].isa && targets[other].threads == targets[own].threads;
      if (targets[other].backend == backends.front() || !rival || rival->packed_stayed_warm || !is_fair ||
          !is_worse(rival->median_ns))
        continue;
      worst = {attempt.draft,
               attempt.job,
               timing->median_ns,
               rival->median_ns,
               targets[other].backend.name,
               repro_of_both(attempt.job, targets[own], targets[other])};
    }
  }
  return worst;
}

void keep_worst(std::vector<Laggard>& laggards, std::size_t count) {
  std::ranges::stable_sort(laggards, std::greater<>(), &Laggard::lag);
  if (laggards.size() > count) laggards.erase(laggards.begin() + static_cast<std::ptrdiff_t>(count), laggards.end());
}

Table laggard_table(const std::vector<Laggard>& laggards) {
  Table table;
  table.add_columns({"speed", "time", "against"}, CellKind::number);
  table.add_columns({"of", "problem"}, CellKind::code);
  for (const Laggard& each : laggards) {
    table.rows.push_back({speed_text(each.ns, each.best_ns), duration_text(each.ns), duration_text(each.best_ns),
                          each.best, "benchjit " + each.repro});
  }
  return table;
}

}  // namespace benchjit::driver
