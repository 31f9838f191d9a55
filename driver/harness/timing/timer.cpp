#include "driver/harness/timing/timer.hpp"

#include <algorithm>
#include <map>

#include "driver/base/vectors.hpp"
#include "driver/harness/timing/bench.hpp"

namespace benchjit::driver {
namespace {

Schedule schedule_of(const Settings& settings) {
  constexpr Schedule fast{.sample_ns = 100e3, .least_ns = 4e6, .budget_ns = 20e6, .precision = 0.02};
  constexpr Schedule full{.sample_ns = 1e6, .least_ns = 50e6, .budget_ns = 3000e6, .precision = 0.01};
  Schedule schedule = settings.mode == Mode::fast_perf ? fast : full;
  if (settings.max_ms_per_problem) schedule.budget_ns = *settings.max_ms_per_problem * 1e6;
  schedule.sample_ns = std::min(schedule.sample_ns, schedule.budget_ns / 100);
  schedule.fixed_calls = settings.fixed_calls;
  return schedule;
}

// A loop that does only one part of a kernel's work: moving its bytes, or its arithmetic. The fastest gives the limit.
struct Pacer {
  Contender contender;
  double calls = 1;  // How many of its calls do as much as one of a kernel's.
};

std::vector<Pacer> movers_of(Bench& bench, int threads) {
  if (bench.streams().empty()) return {};
  return each_of(ByteMover::candidates(bench.streams(), threads),
                 [&](const ByteMover& mover) { return Pacer{bench.contender(mover, threads)}; });
}

std::vector<Pacer> multipliers_of(Bench& bench, const Arithmetic& arithmetic, int threads) {
  if (arithmetic.operations == 0) return {};
  return each_of(Multiplier::candidates(arithmetic.narrowest, threads), [&](const Multiplier& multiplier) {
    // The rate doesn't depend on the length, so some tens of microseconds stand for any more.
    constexpr double most_rounds = 2000;
    const double needed =
        static_cast<double>(arithmetic.operations) / 2 / static_cast<double>(multiplier.multiply_adds());
    const auto rounds = static_cast<std::int64_t>(std::clamp(needed, 1.0, most_rounds));
    return Pacer{bench.contender(multiplier, rounds, threads), needed / static_cast<double>(rounds)};
  });
}

// A few turns rule out most ways of doing it. The best, and a close second, join the kernels' turns.
std::vector<Pacer> fastest_of(const std::vector<Pacer>& pacers, std::uint64_t seed) {
  if (pacers.empty()) return {};
  constexpr Schedule heat{.sample_ns = 30e3, .least_ns = 0, .budget_ns = 0.1e6, .precision = 0};
  std::multimap<double, std::size_t> by_time;
  for (const std::vector<double>& samples : sample_in_turns(each_of(pacers, &Pacer::contender), heat, seed)) {
    by_time.emplace(std::ranges::min(samples) * pacers[by_time.size()].calls, by_time.size());
  }
  std::vector<Pacer> fastest;
  for (const auto& [ns, index] : by_time) {
    if (fastest.size() == 2 || ns > 1.15 * by_time.begin()->first) break;
    fastest.emplace_back(pacers[index]).contender.must_settle = false;
  }
  return fastest;
}

// The least time for a part of the work, moving the bytes or doing the arithmetic, on some count of threads.
struct Floor {
  int threads;
  std::vector<Pacer> pacers;
  std::size_t first_contender;

  double ns(const std::vector<std::vector<double>>& samples) const {
    double least = 0;
    for (std::size_t i = 0; i < pacers.size(); ++i) {
      const double own = summarise(samples[first_contender + i]).median_ns * pacers[i].calls;
      least = i == 0 ? own : std::min(least, own);
    }
    return least;
  }
};

Timing timing_of(const Candidate& candidate, std::vector<double> samples, const JobContext& job) {
  Timing timing = summarise(std::move(samples));
  timing.create_ns = candidate.create_ns;
  timing.pack_ns = candidate.pack_ns;
  timing.packed_stayed_warm = job.settings.cold_cache.tensors != ColdTensors::none &&
                              candidate.kernel->packs_weights() && candidate.kernel->packed_bytes() == 0;
  timing.operations = job.trial.arithmetic().operations;
  timing.gflops = static_cast<double>(timing.operations) / timing.median_ns;
  if (!job.trial.streams_tensors()) return timing;
  for (const Tensor& tensor : job.tensors) {
    std::uint64_t& total = tensor.role == Role::output ? timing.output_bytes : timing.input_bytes;
    total += tensor.bytes - tensor.padding_bytes - tensor.gap_bytes;
  }
  timing.gbps = static_cast<double>(timing.input_bytes + timing.output_bytes) / timing.median_ns;
  return timing;
}

}  // namespace

void measure(const JobContext& job, const Candidates& candidates) {
  Bench bench(job, candidates);
  std::vector<Contender> contenders;
  while (contenders.size() < candidates.size()) contenders.push_back(bench.contender(contenders.size()));
  std::vector<Floor> floors;
  for (const Candidate* candidate : candidates) {
    const int threads = candidate->target.threads;
    if (std::ranges::count(floors, threads, &Floor::threads) != 0) continue;
    for (const auto& pacers : {movers_of(bench, threads), multipliers_of(bench, job.trial.arithmetic(), threads)}) {
      floors.push_back({threads, fastest_of(pacers, job.seed), contenders.size()});
      for (const Pacer& pacer : floors.back().pacers) contenders.push_back(pacer.contender);
    }
  }

  const std::vector<std::vector<double>> samples = sample_in_turns(contenders, schedule_of(job.settings), job.seed);
  for (std::size_t i = 0; i < candidates.size(); ++i) {
    Candidate& candidate = *candidates[i];
    if (!candidate.in_the_running()) continue;
    Timing& timing = candidate.result.timing.emplace(timing_of(candidate, samples[i], job));
    for (const Floor& floor : floors) {
      // Under --cold-cache the limit is timed cold, so it doesn't apply to a kernel whose packed weights stayed warm.
      if (floor.threads == candidate.target.threads && !timing.packed_stayed_warm)
        timing.limit_ns = std::max(timing.limit_ns, floor.ns(samples));
    }
  }
}

}  // namespace benchjit::driver
