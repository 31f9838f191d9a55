// Runs drafts in worker processes, and keeps each with its results.
#pragma once

#include <algorithm>
#include <functional>
#include <string>
#include <vector>

#include "driver/base/held_signals.hpp"
#include "driver/base/stopwatch.hpp"
#include "driver/explore/subject.hpp"
#include "driver/run/supervisor.hpp"
#include "driver/run/targets.hpp"

namespace benchjit::driver {

struct Attempt {
  Draft draft;
  Job job;
  std::int64_t elements = 0;      // The count that its shape was drawn to have.
  std::vector<Result> results{};  // One for each target, and then any late crash.
};

inline void sort_by_size(std::vector<Attempt>& attempts) {
  std::ranges::stable_sort(attempts, {}, [](const Attempt& each) { return each.job.problem->work(); });
}

class Attempts {
 public:
  // `first_jobs` must name every library that later jobs will use.
  Attempts(std::span<const Job> first_jobs, bool single_process, std::function<void()> on_idle)
      : preparation_(prepare(first_jobs)), single_process_(single_process), on_idle_(std::move(on_idle)) {}

  // Sets the deadline, counted from now. No problem starts after it, and one that is running gets long enough to show a
  // hang.
  void allow_seconds(double seconds) { deadline_ = age_.seconds() + seconds; }
  bool is_time_up() const { return age_.seconds() >= deadline_ || HeldSignals::pending() != 0; }

  // Runs the attempts in order, until `is_last` is true of one or time is up. Returns those that ran.
  std::vector<Attempt> run(std::vector<Attempt> planned, const std::function<bool(const Attempt&)>& is_last) {
    if (planned.empty()) return planned;
    const double grace_seconds = 1 + planned.front().job.settings->timeout_seconds.value_or(5);
    bool has_had_enough = false;
    const auto receive = [&](std::size_t job, std::vector<Result> results) {
      planned[job].results = std::move(results);
      has_had_enough = is_last(planned[job]) || is_time_up();
    };
    RunOutcome outcome =
        run_jobs(each_of(planned, &Attempt::job), preparation_, receive,
                 {[&] { return has_had_enough; }, [&] { return age_.seconds() > deadline_ + grace_seconds; },
                  single_process_, on_idle_});
    for (LateCrash& crash : outcome.late_crashes) planned[crash.job].results.push_back(std::move(crash.result));
    for (const std::string& note : outcome.notes) add_once(notes_, note);
    std::erase_if(planned, [](const Attempt& attempt) { return attempt.results.empty(); });
    return planned;
  }

  std::vector<Target> targets(const Job& job) const { return targets_of(*job.settings, preparation_.plugins); }
  const std::vector<std::string>& notes() const { return notes_; }

 private:
  Preparation preparation_;
  bool single_process_;
  std::function<void()> on_idle_;
  std::vector<std::string> notes_;
  Stopwatch age_;
  double deadline_ = 0;
};

}  // namespace benchjit::driver
