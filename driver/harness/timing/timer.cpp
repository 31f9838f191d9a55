#include "driver/harness/timing/timer.hpp"

#include <algorithm>
#include <map>

#include "benchjit/byte_mover.hpp"
#include "driver/harness/check/checker.hpp"
#include "driver/harness/timing/cold_copies.hpp"
#include "driver/harness/timing/pinning.hpp"
#include "driver/harness/timing/statistics.hpp"
#include "driver/harness/timing/turns.hpp"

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

// The buffers and the threads that all contenders share.
class Track {
 public:
  Track(const JobContext& job, std::size_t scratch_bytes) : job_(job), cold_(job.tensors, job.settings.cold_cache) {
    // Huge pages give every run the same cache sets. Small ones differ from process to process, and times with them.
    constexpr std::size_t enough_for_a_huge_page = std::size_t{1} << 20;
    job.workspace.reserve(job.tensors,
                          {.scratch = scratch_bytes, .spare = cold_.bytes(), .least = enough_for_a_huge_page});
    job.trial.fill({.purpose = Purpose::timing, .seed = job.seed},
                   job.workspace.place(Placement::against_start, machine_slack(), job.seed));
    buffers_ = job.workspace.prepare_call(scratch_bytes, std::byte{0});
    job.workspace.publish(job.activity);
    cold_.copy(buffers_, job.workspace.spare(cold_.bytes()));
    for (std::size_t slot = 0; slot < job.tensors.size() && job.trial.streams_tensors(); ++slot) {
      const Tensor& tensor = job.tensors[slot];
      if (tensor.bytes == 0) continue;
      streams_.push_back({tensor.role == Role::output ? Access::write : Access::read, tensor.bytes});
      stream_slots_.push_back(slot);
    }
  }

  const std::vector<Stream>& streams() const { return streams_; }

  Contender contender(Candidate& candidate) {
    candidate.attempt(job_.activity, Stage::timing, [&] { candidate.kernel->inputs_changed(buffers_); });
    return {[this, &candidate](std::int64_t calls) {
      // Once a kernel has thrown, its turns only use up its budget.
      double ns = 1e9;
      if (!candidate.in_the_running()) return ns;
      candidate.attempt(job_.activity, Stage::timing, [&] {
        ns = clock(candidate.target.threads, calls,
                   [&](const Buffers& buffers, std::int64_t count) { candidate.kernel->repeat(buffers, count); });
      });
      return ns;
    }};
  }

  Contender contender(const ByteMover& mover, int threads) {
    const auto repeat = [this, mover](const Buffers& buffers, std::int64_t count) {
      std::array<void*, max_tensors> addresses{};
      for (std::size_t i = 0; i < stream_slots_.size(); ++i) addresses[i] = buffers.tensors[stream_slots_[i]];
      for (const auto used = std::span(addresses).first(stream_slots_.size()); count > 0; --count) mover(used);
    };
    return {[this, repeat, threads](std::int64_t calls) { return clock(threads, calls, repeat); }};
  }

 private:
  template <class Repeat>
  double clock(int threads, std::int64_t calls, const Repeat& repeat) {
    pinning_.pin(threads);
    const Stopwatch stopwatch;
    if (cold_.bytes() == 0) {
      repeat(buffers_, calls);
    } else {
      for (; calls > 0; --calls) repeat(cold_.next(), 1);
    }
    return stopwatch.ns();
  }

  const JobContext& job_;
  ColdCopies cold_;
  Buffers buffers_;
  std::vector<Stream> streams_;
  std::vector<std::size_t> stream_slots_;
  Pinning pinning_;
};

// A few turns rule out most ways of moving the bytes. The best, and a close second, join the kernels' turns.
std::vector<Contender> fastest_movers(Track& track, int threads, std::uint64_t seed) {
  if (track.streams().empty()) return {};
  std::vector<Contender> movers;
  for (const ByteMover& mover : ByteMover::candidates(track.streams(), threads)) {
    movers.push_back(track.contender(mover, threads));
  }
  constexpr Schedule heat{.sample_ns = 30e3, .least_ns = 0, .budget_ns = 0.1e6, .precision = 0};
  std::multimap<double, std::size_t> by_time;
  for (const std::vector<double>& samples : sample_in_turns(movers, heat, seed)) {
    by_time.emplace(std::ranges::min(samples), by_time.size());
  }
  std::vector<Contender> fastest;
  for (const auto& [ns, index] : by_time) {
    if (fastest.size() < 2 && ns <= 1.15 * by_time.begin()->first) fastest.push_back({movers[index].time_calls, false});
  }
  return fastest;
}

Timing timing_of(const Candidate& candidate, std::vector<double> samples, std::span<const Stream> streams) {
  Timing timing = summarise(std::move(samples));
  timing.create_ns = candidate.create_ns;
  for (const Stream& stream : streams) {
    (stream.access == Access::read ? timing.input_bytes : timing.output_bytes) += stream.bytes;
  }
  timing.gbps = static_cast<double>(timing.input_bytes + timing.output_bytes) / timing.median_ns;
  return timing;
}

}  // namespace

void measure(const JobContext& job, const Candidates& candidates) {
  Track track(job, most_scratch(candidates));
  std::vector<Contender> contenders;
  for (Candidate* candidate : candidates) contenders.push_back(track.contender(*candidate));
  std::multimap<int, std::size_t> limits_by_threads;
  for (const Candidate* candidate : candidates) {
    const int threads = candidate->target.threads;
    if (limits_by_threads.contains(threads)) continue;
    for (Contender& mover : fastest_movers(track, threads, job.seed)) {
      limits_by_threads.emplace(threads, contenders.size());
      contenders.push_back(std::move(mover));
    }
  }

  const std::vector<std::vector<double>> samples = sample_in_turns(contenders, schedule_of(job.settings), job.seed);
  for (std::size_t i = 0; i < candidates.size(); ++i) {
    Candidate& candidate = *candidates[i];
    if (!candidate.in_the_running()) continue;
    Timing& timing = candidate.result.timing.emplace(timing_of(candidate, samples[i], track.streams()));
    for (const auto& [threads, index] : limits_by_threads) {
      if (threads != candidate.target.threads) continue;
      const double ns = summarise(samples[index]).median_ns;
      timing.limit_ns = timing.limit_ns == 0 ? ns : std::min(timing.limit_ns, ns);
    }
  }
}

}  // namespace benchjit::driver
