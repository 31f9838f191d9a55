// A run's text as benchdnn's scripts expect it: a line for each result.
#include <fmt/format.h>

#include <cmath>
#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "driver/base/output.hpp"
#include "driver/base/text.hpp"
#include "driver/model/perf_template.hpp"
#include "driver/report/text/run_text.hpp"
#include "driver/report/text/terminal.hpp"
#include "driver/report/text/wording.hpp"

namespace benchjit::driver {
namespace {

std::pair<Colour, std::string_view> status_word(const Result& result) {
  switch (result.status) {
    case Status::passed:
      if (result.check.steps == Steps::executed) return {Colour::none, "EXECUTED"};
      if (result.check.steps == Steps::initialized) return {Colour::none, "INITIALIZED"};
      return {Colour::green, "PASSED"};
    case Status::mistrusted: return {Colour::yellow, "MISTRUSTED"};
    case Status::failed: return {Colour::red, "FAILED"};
    case Status::skipped: return {Colour::yellow, "SKIPPED"};
    case Status::listed: break;
  }
  return {Colour::none, "LISTED"};
}

std::string interval_text(const Timing& timing) {
  if (!timing.has_interval()) return counted(timing.samples_ns.size(), "sample") + ", too few for an interval";
  return fmt::format("{} to {}", duration_text(timing.ci95_ns.low), duration_text(timing.ci95_ns.high));
}

std::string detail_line(const Result& result) {
  std::string line =
      fmt::format("  impl {}, {}", printable(result.impl), counted(static_cast<std::size_t>(result.threads), "thread"));
  if (const auto& timing = result.timing) {
    line += fmt::format(", median {} ({}), {:.1f} GB/s, limit {}, created in {}", duration_text(timing->median_ns),
                        interval_text(*timing), timing->gbps, duration_text(timing->limit_ns),
                        duration_text(timing->create_ns));
    if (timing->pack_ns > 0) line += ", packed in " + duration_text(timing->pack_ns);
    if (timing->operations != 0)
      line += fmt::format(", {} operations, {:.1f} GFLOP/s", timing->operations, timing->gflops);
  }
  return line;
}

class ResultLines final : public RunText {
 public:
  ResultLines(Output& output, std::size_t first_index, bool lists_failures)
      : output_(output), palette_(output), index_(first_index), lists_failures_(lists_failures) {}

  void add(std::span<const Result> results, const Description& problem, const Settings& settings) override {
    for (const Result& result : results) {
      add_one(result, settings);
      if (result.timing) add_timing_line(result, problem, settings);
      ++index_;
    }
  }

  void finish(const Tally& tally, const Summary& summary) override {
    if (lists_failures_ && tally.failed != 0) list_failures(tally.failed);
    output_.print(
        "tests:{} passed:{} skipped:{} mistrusted:{} unimplemented:0 invalid_arguments:0 failed:{} listed:{}\n",
        tally.tests, tally.passed, tally.skipped, tally.mistrusted, tally.failed, tally.listed);
    if (template_) output_.print("total perf: min(ms):{:g} avg(ms):{:g}\n", total_min_ns_ / 1e6, total_mean_ns_ / 1e6);
    output_.flush();
    // benchdnn has no such lines, so they stay out of what its scripts read.
    Output remarks("/dev/stderr");
    for (const auto& row : summary.skips(10).rows)
      remarks.print("benchjit: skipped {}: {}\n", row[0], printable(row[1]));
    if (const std::string totals = summary.weighted_totals(); !totals.empty()) remarks.print("{}\n", printable(totals));
    remarks.flush();
  }

  bool prints(std::span<const Result> /*results*/) const override { return true; }

 private:
  void add_one(const Result& result, const Settings& settings) {
    const bool verbose = settings.verbosity > 0;
    add_status_line(result);
    if (verbose && !result.impl.empty()) output_.print("{}\n", detail_line(result));
    for (const std::string& line : finding_lines(result, verbose ? result.mismatches.first.size() : 3)) {
      output_.print("  {}\n", line);
    }
    if (result.timing && result.timing->packed_stayed_warm) output_.print("  {}\n", warm_remark);
    if (result.accuracy) output_.print("  {}\n", accuracy_text(result));
  }

  void add_status_line(const Result& result) {
    constexpr std::size_t most_listed = 10;  // As in benchdnn.
    const auto [colour, word] = status_word(result);
    std::string& text = output_.buffer();
    const std::size_t start = text.size();
    text.append(std::to_string(index_)).append(1, ':').append(palette_.paint(colour, word));
    if (has_cause(result)) {
      text += fmt::format(" ({})", cause_text(result));
    } else if (result.check.is_relaxed() && result.check.saw_values()) {
      text += fmt::format(" ({})", relaxation_text(result.check));
    }
    text.append(" (").append(std::to_string(std::lround(result.elapsed_ms))).append(" ms) __REPRO: ");
    text.append(result.repro).append(1, '\n');
    if (result.status == Status::failed && first_failures_.size() < most_listed)
      first_failures_.push_back(text.substr(start));
    output_.flush_if_full();
  }

  void add_timing_line(const Result& result, const Description& problem, const Settings& settings) {
    if (!template_ || template_->text() != settings.perf_template) {
      template_.emplace(settings.perf_template);
      output_.print("Template entries: {}\n{}\n", template_->text(), template_->header());
    }
    output_.print("{}\n", template_->line(result, problem, index_));
    total_min_ns_ += result.timing->min_ns;
    total_mean_ns_ += result.timing->mean_ns;
  }

  void list_failures(std::size_t count) {
    output_.write("= Failed cases summary (--summary=no-failures to disable) =\n");
    for (const std::string& line : first_failures_) output_.write(line);
    if (count > first_failures_.size()) output_.print("(... {} more cases ...)\n", count - first_failures_.size());
  }

  Output& output_;
  Palette palette_;
  std::size_t index_;
  bool lists_failures_;
  std::vector<std::string> first_failures_;
  std::optional<PerfTemplate> template_;
  double total_min_ns_ = 0;
  double total_mean_ns_ = 0;
};

}  // namespace

std::unique_ptr<RunText> result_lines(Output& output, std::size_t first_index, bool lists_failures) {
  return std::make_unique<ResultLines>(output, first_index, lists_failures);
}

}  // namespace benchjit::driver
