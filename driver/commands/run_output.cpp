#include "driver/commands/run_output.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "driver/report/text/screen_summary.hpp"
#include "driver/run/host.hpp"

namespace benchjit::driver {
namespace {

ReportHeader report_header(const RunPlan& plan, std::span<const std::string> arguments) {
  ReportHeader header = header_for_now();
  header.command = {"benchjit"};
  header.command.insert(header.command.end(), arguments.begin(), arguments.end());
  header.seed = plan.seed;
  if (plan.options.shard) header.shards = {*plan.options.shard};
  return header;
}

// If standard output was closed and a report is named, the text is dropped. main.cpp reopens a closed one as read-only.
std::string text_path(const RunPlan& plan) {
  const bool is_closed = (fcntl(STDOUT_FILENO, F_GETFL) & O_ACCMODE) == O_RDONLY;
  return is_closed && !plan.options.json_path.empty() ? "/dev/null" : "-";
}

// --mode=L, -v and --perf-template all need a line for each result, rather than a summary.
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

}  // namespace

RunOutput::ReportFile::ReportFile(const RunPlan& plan, std::span<const std::string> arguments)
    : output(plan.options.json_path), writer(output, report_header(plan, arguments)) {
  // Send other output to standard error, so that even a plugin's printing stays out of the report.
  if (output.is_standard_output()) dup2(STDERR_FILENO, STDOUT_FILENO);
  // The report is still wanted when the text's reader has gone.
  std::signal(SIGPIPE, SIG_IGN);
}

RunOutput::RunOutput(const RunPlan& plan, std::span<const std::string> arguments)
    : report_(plan.options.json_path.empty() ? nullptr : std::make_unique<ReportFile>(plan, arguments)),
      output_(text_path(plan)),
      text_(text_for(plan, output_)),
      progress_(output_) {}

void RunOutput::add(const Job& job, std::span<Result> results) {
  const Description problem = job.problem->describe();
  count(job, problem, results);
  if (text_->prints(results)) progress_.erase();
  text_->add(results, problem, *job.settings);
}

void RunOutput::add_without_text(const Job& job, std::span<Result> results) {
  count(job, job.problem->describe(), results);
}

void RunOutput::count(const Job& job, const Description& problem, std::span<Result> results) {
  for (Result& result : results) {
    result.driver = problem.driver;
    if (job.is_listing()) result.repro = listing_line(problem, job.settings->canonical);
    if (report_ || result.timing || result.accuracy) result.problem = problem_fields(problem, *job.settings);
    if (report_) {
      result.id = report_->identify(problem, *job.settings, result);
      report_->writer.add(result);
    }
    tally_.add(result);
    summary_.add(result);
  }
}

void RunOutput::finish_report(const RunOutcome& outcome, const std::string& idleness) {
  if (!report_) return;
  std::vector<std::string> notes = outcome.notes;
  if (!idleness.empty()) notes.push_back(idleness);
  report_->writer.finish(notes, outcome.complete);
  report_->output.commit();
}

}  // namespace benchjit::driver
