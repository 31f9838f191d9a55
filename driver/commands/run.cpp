// The main command: runs the problems that the arguments name, and reports them.
#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <exception>
#include <numeric>
#include <optional>
#include <system_error>

#include "driver/base/held_signals.hpp"
#include "driver/base/vectors.hpp"
#include "driver/commands/commands.hpp"
#include "driver/drivers/driver_table.hpp"
#include "driver/input/parser.hpp"
#include "driver/input/selection.hpp"
#include "driver/model/repro.hpp"
#include "driver/report/json/saved_report.hpp"
#include "driver/report/text/run_text.hpp"
#include "driver/report/text/screen_summary.hpp"
#include "driver/run/host.hpp"
#include "driver/run/piece_joiner.hpp"
#include "driver/run/supervisor.hpp"

namespace benchjit::driver {
namespace {

// Timing takes about as long for a small problem as for a large one.
double expected_effort(const Job& job) {
  if (!job.settings->is_timed() || job.piece) return cost_of(job);
  return cost_of(job) + (job.settings->mode == Mode::perf ? 2e8 : 2e7);
}

std::size_t count_problems(std::span<const Job> jobs) {
  std::size_t count = 0;
  for (std::size_t job = 0; job < jobs.size(); ++job) count += job > 0 && continues(jobs[job], jobs[job - 1]) ? 0U : 1U;
  return count;
}

// The JSON report of a run in progress.
class ReportFile {
 public:
  ReportFile(const RunPlan& plan, std::span<const std::string> arguments)
      : output_(plan.options.json_path), writer_(output_, header(plan, arguments)) {
    // Then whatever is printed, even by a plugin, stays out of the report.
    if (output_.is_standard_output()) dup2(STDERR_FILENO, STDOUT_FILENO);
    // The report is still wanted when the text's reader has gone.
    std::signal(SIGPIPE, SIG_IGN);
  }

  void add(Result& result, const Description& problem, const Settings& settings) {
    result.id = identify_(problem, settings, result);
    writer_.add(result);
  }

  void finish(const RunOutcome& outcome, const std::string& idleness) {
    std::vector<std::string> notes = outcome.notes;
    if (!idleness.empty()) notes.push_back(idleness);
    writer_.finish(notes, outcome.complete);
    output_.commit();
  }

 private:
  static ReportHeader header(const RunPlan& plan, std::span<const std::string> arguments) {
    ReportHeader header = header_for_now();
    header.command = {"benchjit"};
    header.command.insert(header.command.end(), arguments.begin(), arguments.end());
    header.seed = plan.seed;
    if (plan.options.shard) header.shards = {*plan.options.shard};
    return header;
  }

  Output output_;
  ReportWriter writer_;
  Identifier identify_;
};

// Whoever closes standard output and names a report wants no text.
std::string text_path(const RunPlan& plan) {
  const bool is_closed = (fcntl(STDOUT_FILENO, F_GETFL) & O_ACCMODE) == O_RDONLY;
  return is_closed && !plan.options.json_path.empty() ? "/dev/null" : "-";
}

// A listing, more detail and a template are all requests for lines.
bool asks_for_lines(const Job& job) {
  return job.is_listing() || job.settings->verbosity > 0 || job.settings->has_own_template;
}

std::unique_ptr<RunText> text_for(const RunPlan& plan, Output& output) {
  const bool suits_a_summary = std::ranges::none_of(plan.jobs, asks_for_lines) && output.is_terminal();
  const Display display = plan.options.display;
  if (display == Display::summary || (display == Display::automatic && suits_a_summary)) {
    return std::make_unique<ScreenSummary>(output);
  }
  return result_lines(output, plan.first_index, plan.options.lists_failures);
}

// Takes the jobs in order, and sends their results to the text and the report.
class Session {
 public:
  Session(const RunPlan& plan, ReportFile* report)
      : plan_(plan),
        report_(report),
        output_(text_path(plan)),
        text_(text_for(plan, output_)),
        progress_(output_),
        total_effort_(std::transform_reduce(plan.jobs.begin(), plan.jobs.end(), 0.0, std::plus<>(), expected_effort)) {}

  const RunOutcome& run() {
    std::exception_ptr error;
    try {
      run_all();
    } catch (const std::system_error&) {
      // The results so far are still wanted if, say, their terminal has gone.
      if (tally_.tests == 0) throw;
      error = std::current_exception();
      outcome_.complete = false;
    }
    if (report_ != nullptr) report_->finish(outcome_, idleness());
    if (error) std::rethrow_exception(error);
    text_->finish(tally_, summary_);
    return outcome_;
  }

  const Tally& tally() const { return tally_; }

  // Empty for part of a run, since the rest may run something.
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
      progress_.erase();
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
    output_.flush();
    const RunControl control{plan_.options.fail_fast, plan_.options.single_process, [this] { show_progress(); }};
    PieceJoiner joiner([this](const Job& job, std::span<Result> results) { record(job, results); });
    const auto receive = [&](std::size_t job, std::vector<Result> results) {
      effort_done_ += expected_effort(jobs[job]);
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
    if (progress_.is_due()) {
      const double gone = progress_.seconds();
      std::string text =
          fmt::format("{}/{} problems, {} failed, {} gone", problems_done_, problems_, tally_.failed, clock_text(gone));
      if (effort_done_ > 0) {
        text += fmt::format(", about {} left", clock_text(gone * std::max(total_effort_ / effort_done_ - 1, 0.0)));
      }
      progress_.show(text);
    }
    output_.flush();
  }

  void record(const Job& job, std::span<Result> results) {
    const Description problem = job.problem->describe();
    for (Result& result : results) {
      result.driver = problem.driver;
      if (job.is_listing()) result.repro = listing_line(problem, job.settings->canonical);
      if (report_ != nullptr || result.timing || result.accuracy)
        result.problem = problem_fields(problem, *job.settings);
      if (report_ != nullptr) report_->add(result, problem, *job.settings);
      tally_.add(result);
      summary_.add(result);
      idleness_.add(result);
    }
    if (text_->prints(results)) progress_.erase();
    text_->add(results, problem, *job.settings);
    ++problems_done_;
  }

  const RunPlan& plan_;
  ReportFile* report_;
  Output output_;
  std::unique_ptr<RunText> text_;
  ProgressLine progress_;
  double total_effort_;
  double effort_done_ = 0;
  std::size_t problems_ = count_problems(plan_.jobs);
  std::size_t problems_done_ = 0;
  Tally tally_;
  Summary summary_;
  Idleness idleness_;
  std::optional<Preparation> preparation_;  // A listing needs none.
  RunOutcome outcome_;
};

// Standard error may be a full pipe too.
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
  std::optional<ReportFile> report;
  if (!plan.options.json_path.empty()) report.emplace(plan, arguments);
  // In a single process nobody could answer them while a kernel hangs.
  std::optional<HeldSignals> held;
  if (!plan.options.single_process) held.emplace();
  Session session(plan, report ? &*report : nullptr);
  const RunOutcome& outcome = session.run();
  const Tally& tally = session.tally();
  print_remarks(outcome, tally.missing, plan.options.allow_missing);
  HeldSignals::stop_for_pending();
  return exit_status_for({tally.failed != 0 || !outcome.complete, tally.missing != 0, session.idleness()},
                         plan.options.allow_missing);
}

}  // namespace benchjit::driver
