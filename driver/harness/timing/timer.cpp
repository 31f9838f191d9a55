#include "driver/harness/timing/timer.hpp"

#include <algorithm>
#include <cstring>
#include <map>

#include "benchjit/byte_mover.hpp"
#include "driver/base/vectors.hpp"
#include "driver/harness/check/terms.hpp"
#include "driver/harness/threads.hpp"
#include "driver/harness/timing/cold_copies.hpp"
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

// What a stopwatch shows with nothing to time.
double clock_reading_ns() {
  static const double least = [] {
    double ns = Stopwatch().ns();
    for (int attempt = 0; attempt < 100; ++attempt) ns = std::min(ns, Stopwatch().ns());
    return ns;
  }();
  return least;
}

// The buffers and the threads that all contenders share.
class Bench {
 public:
  Bench(const JobContext& job, std::size_t scratch_bytes) : job_(job), cold_(job.tensors, job.settings.cold_cache) {
    // Huge pages give every run the same cache sets. Small ones differ from process to process, and times with them.
    constexpr std::size_t enough_for_a_huge_page = std::size_t{1} << 20;
    job.workspace.reserve(job.tensors,
                          {.scratch = scratch_bytes, .spare = cold_.bytes(), .least = enough_for_a_huge_page});
    pristine_ = job.workspace.place({Placement::Kind::against_start}, machine_margins(), job.seed);
    job.trial.fill({.purpose = Purpose::timing, .seed = job.seed}, pristine_);
    buffers_ = job.workspace.prepare_call(scratch_bytes, std::byte{0});
    job.workspace.publish(job.activity);
    const Pages pages = job.settings.cold_cache.tlb_bytes == 0 ? Pages::huge : Pages::small;
    cold_.copy(buffers_, job.workspace.spare(cold_.bytes(), pages));
    for (std::size_t index = 0; index < job.tensors.size() && job.trial.streams_tensors(); ++index) {
      const Tensor& tensor = job.tensors[index];
      if (tensor.bytes == 0) continue;
      streams_.push_back({tensor.role == Role::output ? Access::write : Access::read, tensor.bytes - tensor.gap_bytes});
      stream_tensors_.push_back(index);
    }
  }

  const std::vector<Stream>& streams() const { return streams_; }

  Contender contender(Candidate& candidate) {
    if (candidate.kernel->packs_weights()) {
      candidate.attempt(job_.activity, Phase::timing, [&] { candidate.kernel->set_weights(buffers_); });
    }
    return {[this, &candidate](std::int64_t calls) {
      // Once a kernel has thrown, its turns only use up its budget.
      double ns = 1e9;
      if (!candidate.in_the_running()) return ns;
      candidate.attempt(job_.activity, Phase::timing, [&] {
        pinning_.pin_for(candidate.target);
        ns =
            clock(calls, [&](const Buffers& buffers, std::int64_t count) { candidate.kernel->repeat(buffers, count); });
      });
      return ns;
    }};
  }

  Contender contender(const ByteMover& mover, int threads) {
    const auto repeat = [this, mover](const Buffers& buffers, std::int64_t count) {
      std::array<void*, max_tensors> addresses;
      for (std::size_t i = 0; i < stream_tensors_.size(); ++i) addresses[i] = buffers.tensors[stream_tensors_[i]];
      for (const auto used = std::span(addresses).first(stream_tensors_.size()); count > 0; --count) mover(used);
    };
    return {[this, repeat, threads](std::int64_t calls) {
      pinning_.pin(threads);
      return clock(calls, repeat);
    }};
  }

 private:
  template <class Repeat>
  double clock(std::int64_t calls, const Repeat& repeat) {
    if (job_.trial.drifts()) return clock_each(calls, repeat);
    const Stopwatch stopwatch;
    if (cold_.bytes() == 0) {
      repeat(buffers_, calls);
    } else {
      for (; calls > 0; --calls) repeat(cold_.next(), 1);
    }
    return stopwatch.ns();
  }

  // Restores what a call overwrote straight after it, off the clock, so that a cold copy is cold again by its next
  // turn.
  template <class Repeat>
  double clock_each(std::int64_t calls, const Repeat& repeat) {
    double ns = 0;
    for (; calls > 0; --calls) {
      const Buffers& buffers = cold_.bytes() == 0 ? buffers_ : cold_.next();
      const Stopwatch stopwatch;
      repeat(buffers, 1);
      ns += std::max(stopwatch.ns() - clock_reading_ns(), 1.0);
      for (std::size_t i = 0; i < job_.tensors.size(); ++i) {
        const Tensor& tensor = job_.tensors[i];
        if (tensor.overwrites) std::memcpy(buffers.at(i), pristine_.at(*tensor.overwrites), tensor.bytes);
      }
    }
    return ns;
  }

  const JobContext& job_;
  ColdCopies cold_;
  Buffers pristine_;  // In which an input that is overwritten has a place of its own.
  Buffers buffers_;
  std::vector<Stream> streams_;
  std::vector<std::size_t> stream_tensors_;
  Pinning pinning_;
};

// A few turns rule out most ways of moving the bytes. The best, and a close second, join the kernels' turns.
std::vector<Contender> fastest_movers(Bench& bench, int threads, std::uint64_t seed) {
  if (bench.streams().empty()) return {};
  const std::vector<Contender> movers =
      each_of(ByteMover::candidates(bench.streams(), threads),
              [&](const ByteMover& mover) { return bench.contender(mover, threads); });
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

Timing timing_of(const Candidate& candidate, std::vector<double> samples, const JobContext& job) {
  Timing timing = summarise(std::move(samples));
  timing.create_ns = candidate.create_ns;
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
  Bench bench(job, most_scratch(candidates));
  std::vector<Contender> contenders = each_of(candidates, [&](Candidate* each) { return bench.contender(*each); });
  std::multimap<int, std::size_t> limits_by_threads;
  for (const Candidate* candidate : candidates) {
    const int threads = candidate->target.threads;
    if (limits_by_threads.contains(threads)) continue;
    for (Contender& mover : fastest_movers(bench, threads, job.seed)) {
      limits_by_threads.emplace(threads, contenders.size());
      contenders.push_back(std::move(mover));
    }
  }

  const std::vector<std::vector<double>> samples = sample_in_turns(contenders, schedule_of(job.settings), job.seed);
  for (std::size_t i = 0; i < candidates.size(); ++i) {
    Candidate& candidate = *candidates[i];
    if (!candidate.in_the_running()) continue;
    Timing& timing = candidate.result.timing.emplace(timing_of(candidate, samples[i], job));
    for (const auto& [threads, index] : limits_by_threads) {
      if (threads != candidate.target.threads) continue;
      const double ns = summarise(samples[index]).median_ns;
      timing.limit_ns = timing.limit_ns == 0 ? ns : std::min(timing.limit_ns, ns);
    }
  }
}

}  // namespace benchjit::driver
