// benchjit ab
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <stdexcept>

#include "benchjit/cpu.hpp"
#include "driver/base/escape.hpp"
#include "driver/base/held_signals.hpp"
#include "driver/commands/idleness.hpp"
#include "driver/commands/verdict_output.hpp"
#include "driver/drivers/driver_table.hpp"
#include "driver/input/parser.hpp"
#include "driver/model/repro.hpp"
#include "driver/report/text/summary.hpp"
#include "driver/run/contest.hpp"
#include "driver/run/other_program.hpp"
#include "driver/run/targets.hpp"

namespace benchjit::driver {
namespace {

// Libraries are executable files too, so they are told by name. A bare word is a backend.
bool is_program(const std::string& side) {
  const std::string file = std::filesystem::path(side).filename();
  const bool is_library =
      file.ends_with(".so") || file.find(".so.") != std::string::npos || file.find(':') != std::string::npos;
  std::error_code ignored;
  return !is_library && find_named(side, named_backends) == nullptr &&
         std::filesystem::is_regular_file(side, ignored) && access(side.c_str(), X_OK) == 0;
}

// One problem on one backend, ISA and thread count.
struct Case {
  Job job;
  Target target;
};

// Each side runs in processes of its own. Two builds of one library would share their symbols in a single one.
class Side {
 public:
  Side(const std::string& name, const AbRequest& request)
      : is_program_(is_program(name)), program_(is_program_ ? name : "/proc/self/exe") {
    std::vector<std::string> arguments = request.arguments;
    if (!is_program_) arguments.insert(arguments.begin(), "--backend=" + name);
    const RunPlan plan = parse_arguments(arguments, driver_table());
    for (const std::string& input : plan.batch_files) refuse_overwriting(input, request.verdicts.json_path);
    refuse_overwriting(name, request.verdicts.json_path);
    for (const Job& job : plan.jobs) {
      if (job.piece) continue;
      refuse_unusable(*job.settings, name);
      jobs_.push_back(job);
    }
  }

  // A plain function has one ISA and one thread, so it stands against each of the other side's.
  void line_up_with(const Side& other) {
    if (jobs_.size() != other.jobs_.size()) throw std::invalid_argument("the input changed while it was being read");
    for (std::size_t place = 0; place < jobs_.size(); ++place) {
      const Job& job = jobs_[place];
      const std::vector<Target> own = targets_of(*job.settings, {});
      const std::vector<Target> theirs = targets_of(*other.jobs_[place].settings, {});
      if (own.size() >= theirs.size()) {
        for (const Target& target : own) cases_.push_back({job, target});
        continue;
      }
      repeats_cases_ = true;
      for (const Target& target : theirs) {
        const Isa isa = host_supports(target.isa) ? single_isa(*job.settings) : target.isa;
        cases_.push_back({job, *std::ranges::find(own, isa, &Target::isa)});
      }
    }
  }

  bool repeats_cases() const { return repeats_cases_; }

  bool names_a_program() const { return is_program_; }
  std::size_t size() const { return cases_.size(); }

  std::vector<Result> run(std::span<const CaseOrder> orders) const {
    std::vector<std::string> lines;
    for (const CaseOrder& order : orders) lines.push_back(line_for(cases_[order.index], order.calls));
    return run_in_program(program_, lines);
  }

  // The same for both sides, whatever backend they are and whatever ISA a peer says it used.
  std::vector<std::string> ids() const {
    Identifier identify;
    std::vector<std::string> ids;
    for (const Case& each : cases_) {
      Result result = blank_result(each.target);
      if (!is_program_) result.backend = Backend{}.name;
      Settings settings = *each.job.settings;
      settings.mode = Mode::fast_perf;
      ids.push_back(identify(each.job.problem->describe(), settings, result));
    }
    return ids;
  }

 private:
  void refuse_unusable(const Settings& settings, std::string_view name) const {
    if (settings.mode != Mode::check && !settings.is_timed())
      throw std::invalid_argument("ab checks and times, so it takes no other --mode");
    if (!settings.dump_prefix.empty() || !settings.dump_code_folder.empty()) {
      throw std::invalid_argument("ab writes no dumps; run each side by itself for them");
    }
    if (!is_program_ && (settings.backends.size() != 1 || !equal_ignoring_case(settings.backends[0].name, name))) {
      throw std::invalid_argument("OLD and NEW are the backends, one each, so --backend can't name another");
    }
  }

  // Another program may be an old release, so it is given no option that the user didn't give.
  std::string line_for(const Case& each, std::optional<std::int64_t> calls) const {
    Settings settings = *each.job.settings;
    settings.mode = calls ? Mode::fast_perf : Mode::check;
    settings.fixed_calls = calls;
    settings.checks_first = is_program_;
    std::string line = repro_line(each.job.problem->describe(), settings, blank_result(each.target));
    const ImplFilter& filter =
        settings.global_impl_filter.parts.empty() ? settings.impl_filter : settings.global_impl_filter;
    if (filter.parts.empty()) return line;
    return shell_word(fmt::format("--{}={}", filter.keeps ? "impl" : "skip-impl", fmt::join(filter.parts, ","))) + ' ' +
           line;
  }

  bool is_program_;
  std::string program_;
  std::vector<Job> jobs_;
  std::vector<Case> cases_;
  bool repeats_cases_ = false;
};

BothSides<std::vector<Result>> race(const BothSides<Side>& sides, double budget_seconds, double threshold) {
  Output terminal("/dev/stderr");
  ProgressLine progress(terminal);
  const auto show = [&](const std::string& text) {
    progress.show(fmt::format("{}, {} gone", text, clock_text(progress.seconds())));
    terminal.flush();
  };
  const ContestRules rules{
      .budget_seconds = budget_seconds,
      .threshold = threshold,
      .run = [&](std::size_t side, std::span<const CaseOrder> orders) { return sides[side].run(orders); },
      .on_progress = [&](std::size_t open) { show(fmt::format("{} of {} unsettled", open, sides[0].size())); },
      .clock_seconds = [&] { return progress.seconds(); }};
  BothSides<std::vector<Result>> results = hold_contest(sides[0].size(), rules);
  progress.erase();
  terminal.flush();
  return results;
}

}  // namespace

ExitStatus perform(const AbRequest& request) {
  const double budget_seconds = parse_real("--budget, in seconds,", request.budget, 0, 1e6);
  BothSides<Side> sides{Side(request.old_side, request), Side(request.new_side, request)};
  if (sides[0].names_a_program() != sides[1].names_a_program()) {
    throw std::invalid_argument("OLD and NEW must be two backends or two benchjit programs, not one of each");
  }
  for (std::size_t side = 0; side < 2; ++side) sides[side].line_up_with(sides[1 - side]);
  VerdictOutput output(request.verdicts);
  const HeldSignals held;
  BothSides<std::vector<Result>> results = race(sides, budget_seconds, output.threshold());

  const std::vector<std::string> ids = sides[sides[1].repeats_cases() ? 0 : 1].ids();
  BothSides<Report> reports;
  for (std::size_t side = 0; side < 2; ++side) {
    reports[side].results = std::move(results[side]);
    for (std::size_t index = 0; index < reports[side].results.size(); ++index)
      reports[side].results[index].id = ids[index];
  }
  Comparison comparison = compare_reports(reports[0], reports[1], output.threshold(), Pairing::paired);
  const Tally counts = tally(reports[1].results);
  for (const auto& row : Summary(reports[1].results).skips(10).rows) {
    comparison.warnings.push_back(fmt::format("NEW skipped {}: {}.", row[0], row[1]));
  }
  const bool was_interrupted = HeldSignals::stop_for_pending();
  if (was_interrupted) comparison.warnings.emplace_back("The comparison was interrupted.");
  comparison.complete = counts.missing == 0 && !was_interrupted;
  output.present(comparison);
  std::string idleness = Idleness(reports[1].results).complaint();
  if (const Tally old = tally(reports[0].results); idleness.empty() && old.skipped == old.tests) {
    idleness = fmt::format("{} ran nothing, so nothing was compared", printable(request.old_side));
  }
  return exit_status_for(
      {was_interrupted || counts.failed != 0 || comparison.regressed(), comparison.lost_work(), idleness},
      request.verdicts.allow_missing);
}

}  // namespace benchjit::driver
