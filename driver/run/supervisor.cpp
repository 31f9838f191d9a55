#include "driver/run/supervisor.hpp"

#include <omp.h>
#include <poll.h>

#include <algorithm>
#include <map>
#include <memory>
#include <optional>

#include "driver/base/parallel.hpp"
#include "driver/run/interruptions.hpp"
#include "driver/run/preparation.hpp"
#include "driver/run/targets.hpp"
#include "driver/run/worker.hpp"

namespace benchjit::driver {
namespace {

constexpr int tick_ms = 50;

// Other jobs run side by side. Those with a --dump-prefix write the same files.
bool runs_alone(const Job& job) { return is_timed(job) || may_use_threads(job) || !job.settings->dump_prefix.empty(); }

// Enough for scalar code under an emulator on a busy machine.
double default_timeout_seconds(const Job& job) { return 5 + 200e-9 * static_cast<double>(job.problem->work()); }

// A place for one worker, which is replaced when it dies.
struct Seat {
  std::unique_ptr<Worker> worker;
  JobRange jobs;  // Assigned and not yet answered.
  std::optional<Isa> plugin_isa;
  std::uint64_t beats = 0;
  double stalled_seconds = 0;
};

class Supervisor {
 public:
  Supervisor(Workload workload, const ResultSink& sink)
      // Under OMP_PROC_BIND this thread is bound to one CPU, and every worker would be too.
      : workload_(std::move(workload)),
        sink_(sink),
        seats_(omp_get_proc_bind() == omp_proc_bind_false ? static_cast<std::size_t>(default_threads()) : 1) {}

  // Returns the signal that cut the run short, or 0.
  int run() {
    while (delivered_ < workload_.jobs.size()) {
      hand_out_jobs();
      deliver_in_order();
      if (delivered_ == workload_.jobs.size()) break;
      if (const int signal = wait_for_news()) {
        seats_.clear();
        for (auto& [job, results] : finished_) sink_(job, std::move(results));
        interruptions_.take();
        return signal;
      }
    }
    return 0;
  }

 private:
  void hand_out_jobs() {
    for (Seat& seat : seats_) {
      if (next_ == workload_.jobs.size()) return;
      const Job& job = workload_.jobs[next_];
      const bool alone = runs_alone(job);
      const auto is_in_the_way = [&](const Seat& other) {
        return !other.jobs.empty() && (alone || runs_alone(workload_.jobs[other.jobs.begin]));
      };
      // So a job that runs alone gets the first seat, and only that worker holds large buffers and threads.
      if (std::ranges::any_of(seats_, is_in_the_way)) return;
      if (!seat.jobs.empty()) continue;
      if (const std::optional<Isa> isa = plugin_isa(job)) {
        if (seat.plugin_isa.value_or(*isa) != *isa) seat.worker.reset();
        seat.plugin_isa = isa;
      }
      seat.jobs = next_batch();
      start(seat);
    }
  }

  // Jobs of one kind, enough of them that a worker seldom waits for more.
  JobRange next_batch() {
    const std::size_t begin = next_++;
    const std::size_t most = std::min<std::size_t>((workload_.jobs.size() - begin) / (2 * seats_.size()), 64);
    const auto kind = [&](std::size_t job) {
      return std::pair(runs_alone(workload_.jobs[job]), plugin_isa(workload_.jobs[job]));
    };
    while (next_ - begin < most && kind(next_) == kind(begin)) ++next_;
    return {begin, next_};
  }

  void start(Seat& seat) {
    if (!seat.worker) seat.worker = std::make_unique<Worker>(workload_);
    seat.stalled_seconds = 0;
    seat.worker->assign(seat.jobs);
  }

  int wait_for_news() {
    std::vector<pollfd> sources{{interruptions_.descriptor(), POLLIN, 0}};
    for (const Seat& seat : seats_) sources.push_back({seat.worker ? seat.worker->descriptor() : -1, POLLIN, 0});
    const Stopwatch stopwatch;
    poll(sources.data(), sources.size(), tick_ms);
    // Time during which the whole run was suspended doesn't count against a worker.
    const double seconds = std::min(stopwatch.ns() / 1e9, 2 * tick_ms / 1e3);
    for (std::size_t i = 0; i < seats_.size(); ++i) {
      if (sources[i + 1].revents != 0 && !collect(seats_[i])) {
        replace_worker(seats_[i], std::nullopt);
      } else if (!seats_[i].jobs.empty()) {
        watch(seats_[i], seconds);
      }
    }
    return sources[0].revents != 0 ? interruptions_.take() : 0;
  }

  bool collect(Seat& seat) {
    return seat.worker->receive([&](std::vector<Result> results) { finish(seat, std::move(results)); });
  }

  void finish(Seat& seat, std::vector<Result> results) {
    workload_.casualties.erase(seat.jobs.begin);
    finished_.emplace(seat.jobs.begin++, std::move(results));
  }

  void watch(Seat& seat, double seconds) {
    const Activity& activity = seat.worker->activity();
    const std::uint64_t beats = activity.beats();
    seat.stalled_seconds = beats == std::exchange(seat.beats, beats) ? seat.stalled_seconds + seconds : 0;
    const Job& job = workload_.jobs[seat.jobs.begin];
    const double limit = activity.target() ? job.settings->timeout_seconds.value_or(default_timeout_seconds(job))
                                           : 10 * default_timeout_seconds(job);
    if (seat.stalled_seconds > limit) replace_worker(seat, limit);
  }

  // The new worker starts the same job again, without the target that ended this one.
  void replace_worker(Seat& seat, std::optional<double> hung_for) {
    const int status = seat.worker->stop();
    collect(seat);
    const bool got_on_after_all = hung_for && seat.worker->activity().beats() != seat.beats;
    if (!seat.jobs.empty() && !got_on_after_all) blame(seat, status, hung_for);
    seat.worker.reset();
    if (!seat.jobs.empty()) start(seat);
  }

  void blame(Seat& seat, int status, std::optional<double> hung_for) {
    const Activity& activity = seat.worker->activity();
    const std::size_t job = seat.jobs.begin;
    const std::vector<Target> targets = targets_of(*workload_.jobs[job].settings, workload_.plugins);
    const auto casualty = [&](const Target& target) {
      Result result = blank_result(target);
      hung_for ? activity.explain_hang(*hung_for, result) : activity.explain_exit(status, result);
      result.elapsed_ms = 1e3 * hung_for.value_or(0);
      return result;
    };
    const bool is_first_attempt = !workload_.casualties.contains(job);
    Casualties& casualties = workload_.casualties[job];
    if (const std::optional<std::size_t> target = activity.target()) {
      casualties.emplace(*target, casualty(targets.at(*target)));
    } else if (!is_first_attempt) {
      // No kernel was running. An earlier job may have damaged the heap, so it takes a second time to count.
      for (std::size_t i = 0; i < targets.size(); ++i) casualties.emplace(i, casualty(targets[i]));
    }
    if (casualties.size() < targets.size()) return;
    std::vector<Result> results;
    for (auto& [index, result] : casualties) results.push_back(std::move(result));
    finish(seat, std::move(results));
  }

  void deliver_in_order() {
    while (!finished_.empty() && finished_.begin()->first == delivered_) {
      sink_(delivered_++, std::move(finished_.extract(finished_.begin()).mapped()));
    }
  }

  Workload workload_;
  const ResultSink& sink_;
  Interruptions interruptions_;
  std::vector<Seat> seats_;
  std::size_t next_ = 0;
  std::size_t delivered_ = 0;
  std::map<std::size_t, std::vector<Result>> finished_;
};

}  // namespace

RunOutcome run_jobs(std::span<const Job> jobs, const ResultSink& sink) {
  Preparation preparation = prepare(jobs);
  Supervisor supervisor({jobs, std::move(preparation.plugins), {}}, sink);
  return {supervisor.run(), std::move(preparation.notes)};
}

}  // namespace benchjit::driver
