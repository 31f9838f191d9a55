// Where a run's results go: its text, its JSON report and its counts.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>

#include "driver/input/selection.hpp"
#include "driver/model/repro.hpp"
#include "driver/report/json/saved_report.hpp"
#include "driver/report/text/run_text.hpp"
#include "driver/report/text/terminal.hpp"
#include "driver/run/supervisor.hpp"

namespace benchjit::driver {

class RunOutput {
 public:
  RunOutput(const RunPlan& plan, std::span<const std::string> arguments);

  // One job's results.
  void add(const Job& job, std::span<Result> results);
  void add_without_text(const Job& job, std::span<Result> results);

  void finish_report(const RunOutcome& outcome, const std::string& idleness);
  void finish_text() { text_->finish(tally_, summary_); }

  Output& text() { return output_; }
  ProgressLine& progress() { return progress_; }
  const Tally& tally() const { return tally_; }
  const Summary& summary() const { return summary_; }

 private:
  struct ReportFile {
    ReportFile(const RunPlan& plan, std::span<const std::string> arguments);

    Output output;
    ReportWriter writer;
    Identifier identify{};
  };

  void count(const Job& job, const Description& problem, std::span<Result> results);

  std::unique_ptr<ReportFile> report_;  // First, since it may divert standard output.
  Output output_;
  std::unique_ptr<RunText> text_;
  ProgressLine progress_;
  Tally tally_;
  Summary summary_;
};

}  // namespace benchjit::driver
