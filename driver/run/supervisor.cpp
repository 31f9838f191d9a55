#include "driver/run/supervisor.hpp"

#include <fmt/format.h>
#include <omp.h>
#include <poll.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <thread>

#include "benchjit/cpu.hpp"
#include "driver/base/held_signals.hpp"
#include "driver/base/parallel.hpp"
#include "driver/base/text.hpp"
#include "driver/base/vectors.hpp"
#include "driver/harness/check/terms.hpp"
#include "driver/model/names.hpp"
#include "driver/run/targets.hpp"
#include "driver/run/worker.hpp"

namespace benchjit::driver {
namespace {

// A wrong guess at a function's arguments is the likeliest cause of its crash.
std::string assumed_call(const Target& target) {
  if (target.backend.source != Backend::Source::function) return "";
  const FunctionName function(target.backend.name);
  if (!function.arguments.empty()) return fmt::format("; it was called as {}{}", function.symbol, function.arguments);
  if (target.prototype == Prototype::array) return fmt::format("; it was called as {}(src,dst,n)", function.symbol);
  return fmt::format("; it was called with --signature={}", name_in(prototype_names, target.prototype));
}

constexpr int tick_ms = 50;

// Enough for scalar code under an emulator on a busy machine.
double default_timeout_seconds(const Job& job) { return 5 + 200e-9 * static_cast<double>(job.problem->work()); }

// Under OMP_PROC_BIND this thread is bound to one CPU, and every worker would be too.
std::size_t worker_count() {
  return omp_get_proc_bind() == omp_proc_bind_false ? static_cast<std::size_t>(default_threads()) : 1;
}

// For damage that may have been done earlier: a target of the library that faulted, or else of the last foreign one
// that ran. Nothing if that ran in an earlier job alone.
std::optional<std::size_t> find_suspect(const Activity& activity, std::span<const Target> targets,
                                        const Casualties& casualties) {
  const auto first_where = [&](const auto& is_suspect) -> std::optional<std::size_t> {
    if (activity.target() && is_suspect(targets[*activity.target()].backend)) return activity.target();
    for (std::size_t i = 0; i < targets.size(); ++i) {
      if (is_suspect(targets[i].backend) && !casualties.contains(i) && host_supports(targets[i].isa)) return i;
    }
    return std::nullopt;
  };
  const std::optional<std::size_t> by_file = first_where([&](const Backend& backend) {
    std::error_code ignored;
    return backend.is_foreign() && std::filesystem::equivalent(backend.name, activity.faulting_file(), ignored);
  });
  if (by_file) return by_file;
  return first_where([&](const Backend& backend) { return backend.name == activity.last_foreign(); });
}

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
  Supervisor(Workload workload, const ResultSink& sink, const RunControl& control)
      : workload_(std::move(workload)), sink_(sink), control_(control), seats_(worker_count()) {}

  RunOutcome run() && {
    while (delivered_ < workload_.jobs.size() && !stopping_) {
      if (HeldSignals::pending() != 0 || control_.is_overdue()) {
        seats_.clear();
        for (auto& [job, results] : finished_) sink_(job, std::move(results));
        break;
      }
      hand_out_jobs();
      deliver_in_order();
      if (control_.on_idle) control_.on_idle();
      if (delivered_ < workload_.jobs.size()) wait_for_news();
    }
    for (Seat& seat : seats_) {
      if (seat.worker && seat.jobs.empty()) retire(seat);
    }
    outcome_.complete = delivered_ == workload_.jobs.size();
    return std::move(outcome_);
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
        if (seat.plugin_isa.value_or(*isa) != *isa && seat.worker) retire(seat);
        seat.plugin_isa = isa;
      }
      seat.jobs = next_batch();
      start(seat);
    }
  }

  // Jobs of one kind, enough of them that a worker seldom waits for more.
  JobRange next_batch() {
    constexpr std::size_t largest_batch = 256;
    const std::size_t begin = next_++;
    const std::size_t most =
        std::min<std::size_t>((workload_.jobs.size() - begin) / (2 * seats_.size()), largest_batch);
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

  // Being woken for each result costs a tenth of what a small job does. No worker runs out of jobs meanwhile.
  void let_results_gather() const {
    constexpr std::size_t jobs_in_a_millisecond = 24;
    const auto has_plenty = [](const Seat& seat) { return seat.jobs.end - seat.jobs.begin >= jobs_in_a_millisecond; };
    if (std::ranges::all_of(seats_, has_plenty)) std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }

  void wait_for_news() {
    auto sources = each_of(seats_, [](const Seat& seat) {
      return pollfd{seat.worker ? seat.worker->socket() : -1, POLLIN, 0};
    });
    const Stopwatch stopwatch;
    let_results_gather();
    poll(sources.data(), sources.size(), tick_ms);
    // Time during which the whole run was suspended doesn't count against a worker.
    const double seconds = std::min(stopwatch.seconds(), 2 * tick_ms / 1e3);
    for (std::size_t i = 0; i < seats_.size(); ++i) {
      if (sources[i].revents != 0 && !collect(seats_[i])) {
        replace_worker(seats_[i], std::nullopt);
      } else if (!seats_[i].jobs.empty()) {
        watch(seats_[i], seconds);
      }
    }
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

  void retire(Seat& seat) {
    const bool has_run_foreign_code = !seat.worker->activity().last_foreign().empty();
    const std::optional<Violation> ending = has_run_foreign_code ? seat.worker->dismiss() : std::nullopt;
    if (!ending) return replace_worker(seat, std::nullopt);
    add_late_crash(seat, *ending);
    seat.worker.reset();
  }

  // The new worker starts the same job again, without the target that ended this one.
  void replace_worker(Seat& seat, std::optional<double> hung_for) {
    const int status = seat.worker->stop();
    collect(seat);
    const Activity& activity = seat.worker->activity();
    const bool got_on_after_all = hung_for && activity.beats() != seat.beats;
    if (seat.jobs.empty()) {
      if (activity.may_be_delayed_damage(status)) add_late_crash(seat, activity.explain_exit(status));
    } else if (!got_on_after_all) {
      blame(seat, status, hung_for);
    }
    seat.worker.reset();
    if (!seat.jobs.empty()) start(seat);
  }

  void add_late_crash(const Seat& seat, const Violation& ending) {
    const std::string_view backend = seat.worker->activity().last_foreign();
    outcome_.notes.push_back(
        printable(fmt::format("{} failed after its last result was reported: {}", backend, ending.detail)));
    const auto is_its_own = [&](const Target& target) { return target.backend.name == backend; };
    for (std::size_t job = seat.jobs.begin + (seat.jobs.empty() ? 0 : 1); job-- > 0;) {
      const std::vector<Target> targets = targets_of(*workload_.jobs[job].settings, workload_.preparation.plugins);
      const auto target = std::ranges::find_if(targets, is_its_own);
      if (target == targets.end()) continue;
      Result result = blank_result(workload_.jobs[job], *target);
      record_violation(result, {ending.kind, ending.detail + ", after its result was reported"});
      return outcome_.late_crashes.push_back({job, std::move(result)});
    }
  }

  void blame(Seat& seat, int status, std::optional<double> hung_for) {
    const Activity& activity = seat.worker->activity();
    const std::size_t job = seat.jobs.begin;
    const std::vector<Target> targets = targets_of(*workload_.jobs[job].settings, workload_.preparation.plugins);
    const Violation ending = hung_for ? Activity::explain_hang(*hung_for) : activity.explain_exit(status);
    const bool is_first_attempt = !workload_.casualties.contains(job);
    Casualties& casualties = workload_.casualties[job];
    const auto add_casualty = [&](std::size_t target, std::string_view when) {
      Result result = blank_result(workload_.jobs[job], targets.at(target));
      result.check = check_of(*workload_.jobs[job].settings, targets[target]);
      if (target == activity.target()) activity.restore(result);
      record_violation(result, {ending.kind, ending.detail + std::string(when) +
                                                 (target == activity.target() ? assumed_call(targets[target]) : "")});
      result.elapsed_ms = 1e3 * hung_for.value_or(0);
      casualties.emplace(target, std::move(result));
    };
    if (!hung_for && activity.may_be_delayed_damage(status)) {
      if (const std::optional<std::size_t> suspect = find_suspect(activity, targets, casualties)) {
        add_casualty(*suspect, suspect == activity.target() ? activity.phase_text() : ", after its call returned");
      } else {
        add_late_crash(seat, ending);
      }
    } else if (const std::optional<std::size_t> target = activity.target()) {
      add_casualty(*target, activity.phase_text());
    } else if (!is_first_attempt) {
      // No kernel was running. An earlier job may have damaged the heap, so it takes a second time to count.
      for (std::size_t i = 0; i < targets.size(); ++i) add_casualty(i, activity.phase_text());
    }
    if (casualties.size() < targets.size()) return;
    finish(seat, each_of(casualties, &Casualties::value_type::second));
  }

  void deliver_in_order() {
    while (!finished_.empty() && finished_.begin()->first == delivered_ && !stopping_) {
      std::vector<Result> results = std::move(finished_.extract(finished_.begin()).mapped());
      sink_(delivered_++, std::move(results));
      stopping_ = control_.has_had_enough();
    }
  }

  Workload workload_;
  const ResultSink& sink_;
  const RunControl& control_;
  RunOutcome outcome_;
  bool stopping_ = false;
  std::vector<Seat> seats_;
  std::size_t next_ = 0;
  std::size_t delivered_ = 0;
  std::map<std::size_t, std::vector<Result>> finished_;
};

RunOutcome run_here(const Workload& workload, const ResultSink& sink, const RunControl& control) {
  // Or a kernel's exit(0) would pass for the run's own.
  static bool is_running = false;
  std::atexit([] {
    if (!is_running) return;
    std::fputs("benchjit: a kernel called exit\n", stderr);
    _exit(1);
  });
  const std::shared_ptr<Activity> activity = Activity::create();
  JobRunner runner(workload.preparation, *activity, Stepping::forbidden);
  RunOutcome outcome;
  for (std::size_t job = 0; job < workload.jobs.size() && outcome.complete; ++job) {
    is_running = true;
    std::vector<Result> results = runner.run(workload.jobs[job], {});
    is_running = false;
    sink(job, std::move(results));
    if (control.has_had_enough()) outcome.complete = job + 1 == workload.jobs.size();
    if (control.on_idle) control.on_idle();
  }
  return outcome;
}

}  // namespace

RunOutcome run_jobs(std::span<const Job> jobs, const Preparation& preparation, const ResultSink& sink,
                    const RunControl& control) {
  const Workload workload{jobs, preparation};
  RunOutcome outcome =
      control.single_process ? run_here(workload, sink, control) : Supervisor(workload, sink, control).run();
  outcome.notes.insert(outcome.notes.begin(), preparation.notes.begin(), preparation.notes.end());
  return outcome;
}

}  // namespace benchjit::driver
