// The main command: runs the problems that the arguments name, and reports them.
#include <algorithm>
#include <exception>
#include <numeric>
#include <optional>
#include <system_error>

#include "driver/base/held_signals.hpp"
#include "driver/base/vectors.hpp"
#include "driver/commands/commands.hpp"
#include "driver/commands/run_output.hpp"
#include "driver/drivers/driver_table.hpp"
#include "driver/input/parser.hpp"
#include "driver/input/selection.hpp"
#include "driver/run/piece_joiner.hpp"
#include "driver/run/supervisor.hpp"

namespace benchjit::driver {
namespace {

// A job's weight in the estimate of time left. Timing adds about the same for a small problem as for a large one.
double expected_effort(const Job& job) {
  if (!job.settings->is_timed() || job.piece) return cost_of(job);
  return cost_of(job) + (job.settings->mode == Mode::perf ? 2e8 : 2e7);
}

std::size_t count_problems(std::span<const Job> jobs) {
  std::size_t count = 0;
  for (std::size_t job = 0; job < jobs.size(); ++job) count += job > 0 && continues(jobs[job], jobs[job - 1]) ? 0U : 1U;
  return count;
}

// Takes the jobs in order, and sends their results to the text and the report.
class Session {
 public:
  Session(const RunPlan& plan, RunOutput& output)
      : plan_(plan),
        output_(output),
        total_effort_(std::transform_reduce(plan.jobs.begin(), plan.jobs.end(), 0.0, std::plus<>(), expected_effort)) {}

  const RunOutcome& run() {
    std::exception_ptr error;
    try {
      run_all();
    } catch (const std::system_error&) {
      // The results so far are still wanted if, say, their terminal has gone.
      if (output_.tally().tests == 0) throw;
      error = std::current_exception();
      outcome_.complete = false;
    }
    output_.finish_report(outcome_, idleness());
    if (error) std::rethrow_exception(error);
    output_.finish_text();
    return outcome_;
  }

  // The complaint that nothing ran. It is empty for a shard or an interrupted run, whose other parts may run something.
  std::string idleness() const {
    const bool is_whole = outcome_.complete && (!plan_.options.shard || plan_.options.shard->count == 1);
    return is_whole ? idleness_.complaint() : "";
  }

 private:
  void run_all() {
    for (std::span rest = plan_.jobs; !rest.empty() && outcome_.complete;) {
      const bool listing = rest.front().is_listing();
      const std::span alike(rest.begin(), std::ranges::find(rest, !listing, &Job::is_listing));
      if (listing) {
        list(alike);
      } else {
        execute(alike);
      }
      rest = rest.subspan(alike.size());
      output_.progress().erase();
    }
  }

  void list(std::span<const Job> jobs) {
    Result result;
    result.status = Status::listed;
    result.threads = 0;
    for (std::size_t job = 0; job < jobs.size() && outcome_.complete; ++job) {
      record(jobs[job], {&result, 1});
      effort_done_ += expected_effort(jobs[job]);
      if (job % 1024 == 1023) outcome_.complete = HeldSignals::pending() == 0;
    }
  }

  void execute(std::span<const Job> jobs) {
    output_.text().flush();
    bool has_failed = false;
    const RunControl control{.has_had_enough = [&] { return plan_.options.fail_fast && has_failed; },
                             .single_process = plan_.options.single_process,
                             .on_idle = [this] { show_progress(); }};
    PieceJoiner joiner([this](const Job& job, std::span<Result> results) { record(job, results); });
    const auto receive = [&](std::size_t job, std::vector<Result> results) {
      effort_done_ += expected_effort(jobs[job]);
      has_failed |= has_failure(results);
      joiner.add(jobs, job, std::move(results));
    };
    if (!preparation_) preparation_ = prepare(plan_.jobs);
    RunOutcome outcome = run_jobs(jobs, *preparation_, receive, control);
    joiner.flush();
    outcome_.complete = outcome.complete;
    for (LateCrash& crash : outcome.late_crashes) record(jobs[crash.job], {&crash.result, 1});
    for (const std::string& note : outcome.notes) add_once(outcome_.notes, note);
  }

  void show_progress() {
    if (output_.progress().is_due()) {
      const double gone = output_.progress().seconds();
      std::string text = fmt::format("{}/{} problems, {} failed, {} gone", problems_done_, problems_,
                                     output_.tally().failed, clock_text(gone));
      if (effort_done_ > 0) {
        text += fmt::format(", about {} left", clock_text(gone * std::max(total_effort_ / effort_done_ - 1, 0.0)));
      }
      output_.progress().show(text);
    }
    output_.text().flush();
  }

  void record(const Job& job, std::span<Result> results) {
    output_.add(job, results);
    for (const Result& result : results) idleness_.add(result);
    ++problems_done_;
  }

  const RunPlan& plan_;
  RunOutput& output_;
  double total_effort_;
  double effort_done_ = 0;
  std::size_t problems_ = count_problems(plan_.jobs);
  std::size_t problems_done_ = 0;
  Idleness idleness_;
  std::optional<Preparation> preparation_;  // A listing needs none.
  RunOutcome outcome_;
};

// It writes through Output, which gives up on a signal, because standard error may be a full pipe too.
void print_remarks(const RunOutcome& outcome, std::size_t missing, bool allow_missing) {
  Output remarks("/dev/stderr");
  for (const std::string& note : outcome.notes) remarks.print("benchjit: note: {}\n", note);
  if (missing != 0 && allow_missing) {
    remarks.print("benchjit: warning: {} couldn't run here\n", counted(missing, "result"));
  } else if (missing != 0) {
    remarks.print("benchjit: {} couldn't run here; --allow-missing makes that a warning\n", counted(missing, "result"));
  }
  if (!outcome.complete) {
    remarks.print("benchjit: warning: {} before the last problem\n",
                  HeldSignals::pending() != 0 ? "interrupted" : "--fail-fast stopped the run");
  }
  remarks.flush();
}

}  // namespace

ExitStatus run_command(std::span<const std::string> arguments) {
  const RunPlan plan = parse_arguments(arguments, driver_table());
  refuse_destroying_files(plan);
  RunOutput output(plan, arguments);
  // Signals are held so that the report can be finished. Without workers they aren't, or Ctrl-C couldn't stop a kernel
  // that hangs.
  std::optional<HeldSignals> held;
  if (!plan.options.single_process) held.emplace();
  Session session(plan, output);
  const RunOutcome& outcome = session.run();
  const Tally& tally = output.tally();
  print_remarks(outcome, tally.missing, plan.options.allow_missing);
  HeldSignals::stop_for_pending();
  return exit_status_for({tally.failed != 0 || !outcome.complete, tally.missing != 0, session.idleness()},
                         plan.options.allow_missing);
}

}  // namespace benchjit::driver
