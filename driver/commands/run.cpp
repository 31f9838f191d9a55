#include "driver/commands/run.hpp"

#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <numeric>
#include <optional>
#include <stdexcept>

#include "driver/commands/held_signals.hpp"
#include "driver/input/parser.hpp"
#include "driver/input/shard.hpp"
#include "driver/model/repro.hpp"
#include "driver/report/json/report_writer.hpp"
#include "driver/report/text/text_report.hpp"
#include "driver/run/host.hpp"
#include "driver/run/supervisor.hpp"

namespace benchjit::driver {
namespace {

bool is_listing(const Job& job) { return job.settings->mode == Mode::list; }

// Timing takes about as long for a small problem as for a large one.
double expected_effort(const Job& job) {
  const Mode mode = job.settings->mode;
  return cost_of(job) + (mode == Mode::perf ? 2e8 : mode == Mode::fast_perf ? 2e7 : 0);
}

double total_effort(std::span<const Job> jobs) {
  return std::transform_reduce(jobs.begin(), jobs.end(), 0.0, std::plus<>(), expected_effort);
}

// The JSON report of a run in progress.
class ReportFile {
 public:
  ReportFile(const RunPlan& plan, std::span<const std::string> arguments)
      : output_(plan.json_path), writer_(output_, header(plan, arguments)) {
    // Then whatever is printed, even by a plugin, stays out of the report.
    if (output_.is_standard_output()) dup2(STDERR_FILENO, STDOUT_FILENO);
    // The report is still wanted when the text's reader has gone.
    std::signal(SIGPIPE, SIG_IGN);
  }

  void add(Result& result, const Description& problem, const Settings& settings) {
    result.id = identify_(problem, settings, result);
    writer_.add(result);
  }

  void finish(const RunOutcome& outcome) {
    const HeldSignals held;
    writer_.finish(outcome.notes, outcome.interrupted_by == 0);
    output_.commit();
  }

 private:
  static ReportHeader header(const RunPlan& plan, std::span<const std::string> arguments) {
    ReportHeader header = header_for_now();
    header.command = {"benchjit"};
    header.command.insert(header.command.end(), arguments.begin(), arguments.end());
    header.seed = plan.seed;
    if (plan.shard) header.shards = {*plan.shard};
    return header;
  }

  Output output_;
  ReportWriter writer_;
  Identifier identify_;
};

// Takes the jobs in order, and sends their results to the text and the report.
class Session {
 public:
  Session(const RunPlan& plan, ReportFile* report)
      : jobs_(plan.jobs),
        report_(report),
        text_(output_, plan.first_index),
        progress_(output_, jobs_.size(), total_effort(jobs_)) {}

  RunOutcome run() {
    for (std::span rest = jobs_; !rest.empty() && outcome_.interrupted_by == 0;) {
      const bool listing = is_listing(rest.front());
      const std::span alike(rest.begin(), std::ranges::find(rest, !listing, is_listing));
      listing ? list(alike) : execute(alike);
      rest = rest.subspan(alike.size());
      progress_.erase();
    }
    if (report_ != nullptr) report_->finish(outcome_);
    text_.finish();
    return outcome_;
  }

  const Tally& tally() const { return text_.tally(); }

 private:
  void list(std::span<const Job> jobs) {
    if (report_ != nullptr) held_.emplace();
    Result result;
    result.status = Status::listed;
    result.threads = 0;
    for (std::size_t job = 0; job < jobs.size() && outcome_.interrupted_by == 0; ++job) {
      record(jobs[job], {&result, 1});
      if (job % 1024 == 0) outcome_.interrupted_by = HeldSignals::pending();
    }
  }

  void execute(std::span<const Job> jobs) {
    held_.reset();
    output_.flush();
    RunOutcome outcome = run_jobs(jobs, [&](std::size_t job, std::vector<Result> results) {
      progress_.erase();
      record(jobs[job], results);
      progress_.advance(expected_effort(jobs[job]), tally());
      output_.flush();
    });
    outcome_.interrupted_by = outcome.interrupted_by;
    for (std::string& note : outcome.notes) {
      if (std::ranges::count(outcome_.notes, note) == 0) outcome_.notes.push_back(std::move(note));
    }
  }

  void record(const Job& job, std::span<Result> results) {
    const Description problem = job.problem->describe();
    for (Result& result : results) {
      result.repro = repro_line(problem, *job.settings, result);
      if (report_ != nullptr || result.timing) {
        result.driver = problem.driver;
        result.problem = problem_fields(problem);
      }
      if (report_ != nullptr) report_->add(result, problem, *job.settings);
      text_.add(result, *job.settings);
    }
  }

  std::span<const Job> jobs_;
  ReportFile* report_;
  Output output_{"-"};
  TextReport text_;
  ProgressLine progress_;
  RunOutcome outcome_;
  std::optional<HeldSignals> held_;  // While listing into a report; run_jobs watches for signals itself.
};

}  // namespace

ExitStatus run_command(std::span<const std::string> arguments) {
  const RunPlan plan = parse_arguments(arguments);
  std::optional<ReportFile> report;
  if (!plan.json_path.empty()) report.emplace(plan, arguments);
  Session session(plan, report ? &*report : nullptr);
  const RunOutcome outcome = session.run();
  for (const std::string& note : outcome.notes) fmt::print(stderr, "benchjit: note: {}\n", note);
  if (outcome.interrupted_by != 0) {
    warn("interrupted before the last problem");
    // A shell stops its own script only for a child that died of the signal.
    std::signal(outcome.interrupted_by, SIG_DFL);
    std::raise(outcome.interrupted_by);
    return ExitStatus::failure;
  }
  const Tally& tally = session.tally();
  if (tally.tests != 0 && tally.skipped == tally.tests) throw std::invalid_argument("every problem was skipped");
  return tally.failed == 0 ? ExitStatus::success : ExitStatus::failure;
}

}  // namespace benchjit::driver
