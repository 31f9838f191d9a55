// benchjit ab
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "benchjit/cpu.hpp"
#include "driver/base/escape.hpp"
#include "driver/base/held_signals.hpp"
#include "driver/commands/verdict_output.hpp"
#include "driver/drivers/driver_table.hpp"
#include "driver/input/parser.hpp"
#include "driver/model/repro.hpp"
#include "driver/report/text/summary.hpp"
#include "driver/run/contest.hpp"
#include "driver/run/targets.hpp"

namespace benchjit::driver {
namespace {

// Whether a side is a benchjit program rather than a backend. Libraries are executable too, so they are recognised by
// their names.
bool is_program(const std::string& side) {
  const std::string file = std::filesystem::path(side).filename();
  const bool is_library =
      file.ends_with(".so") || file.find(".so.") != std::string::npos || file.find(':') != std::string::npos;
  std::error_code ignored;
  return !is_library && is_users_backend(side) && std::filesystem::is_regular_file(side, ignored) &&
         access(side.c_str(), X_OK) == 0;
}

// One problem, and where each side runs it.
struct Case {
  Job job;
  BothSides<Target> targets;
  std::string id;  // The same for both sides, so that their results can be matched.
};

// Each side runs in its own processes, because two builds of one library would share their symbols in a single process.
class Match {
 public:
  explicit Match(const Request& request)
      : sides_{request.old_side, request.new_side}, is_of_programs_(is_program(sides_[0])) {
    if (is_program(sides_[1]) != is_of_programs_) {
      reject("OLD and NEW must be two backends or two benchjit programs, not one of each");
    }
    std::vector<std::string> arguments = request.run_arguments;
    if (!is_of_programs_) {
      for (std::string& side : sides_) side = parse_backend(side).name;
      arguments.insert(arguments.begin(), fmt::format("--backend={}", fmt::join(sides_, ",")));
    }
    const RunPlan plan = parse_arguments(arguments, driver_table());
    for (const std::string& input : plan.batch_files) refuse_overwriting(input, request.json_path);
    for (const std::string& side : sides_) refuse_overwriting(side, request.json_path);
    for (const Job& job : plan.jobs) {
      refuse_unusable(*job.settings);
      if (!job.piece) add_cases(job);
    }
  }

  const std::vector<Case>& cases() const { return cases_; }

  std::vector<Result> run(std::size_t side, std::span<const CaseOrder> orders) const {
    const auto lines =
        each_of(orders, [&](const CaseOrder& order) { return line_for(cases_[order.index], side, order.calls); });
    return run_in_program(is_of_programs_ ? sides_[side] : "/proc/self/exe", lines);
  }

 private:
  void refuse_unusable(const Settings& settings) const {
    if (settings.mode != Mode::check && !settings.is_timed())
      reject("ab checks and times, so it takes no other --mode");
    if (!settings.dump_prefix.empty() || !settings.dump_code_folder.empty()) {
      reject("ab writes no dumps; run each side by itself for them");
    }
    const std::span named(sides_.data(), sides_[0] == sides_[1] ? 1 : 2);
    if (!is_of_programs_ && !std::ranges::equal(settings.backends, named, {}, &Backend::name)) {
      reject("OLD and NEW are the backends, one each, so --backend can't name another");
    }
  }

  std::vector<Target> targets_on(std::size_t side, const Settings& settings) const {
    std::vector<Target> targets = targets_of(settings, {});
    if (!is_of_programs_)
      std::erase_if(targets, [&](const Target& target) { return target.backend.name != sides_[side]; });
    return targets;
  }

  // Pairs the two sides' targets. A plain function has only one, which is paired with each of the other side's.
  void add_cases(const Job& job) {
    const BothSides<std::vector<Target>> targets{targets_on(0, *job.settings), targets_on(1, *job.settings)};
    const std::vector<Target>& most = targets[targets[0].size() > targets[1].size() ? 0 : 1];
    for (std::size_t place = 0; place < most.size(); ++place) {
      const Isa isa = host_supports(most[place].isa) ? single_isa(*job.settings) : most[place].isa;
      const auto among = [&](const std::vector<Target>& own) {
        return own.size() == most.size() ? own[place] : *std::ranges::find(own, isa, &Target::isa);
      };
      cases_.push_back({job, {among(targets[0]), among(targets[1])}, id_for(job, most[place])});
    }
  }

  std::string id_for(const Job& job, Target target) {
    if (!is_of_programs_) target.backend = {};
    Settings settings = *job.settings;
    settings.mode = Mode::fast_perf;
    return identify_(job.problem->describe(), settings, blank_result(job, target));
  }

  static std::string line_for(const Case& each, std::size_t side, std::optional<std::int64_t> calls) {
    Settings settings = *each.job.settings;
    settings.mode = calls ? Mode::fast_perf : Mode::check;
    settings.fixed_calls = calls;
    settings.checks_first = false;
    std::string line = repro_line(each.job.problem->describe(), settings, each.targets[side]);
    const ImplFilter& filter = settings.filter_in_force();
    if (filter.parts.empty()) return line;
    return shell_word(fmt::format("--{}={}", filter.keeps ? "impl" : "skip-impl", fmt::join(filter.parts, ","))) + ' ' +
           line;
  }

  BothSides<std::string> sides_;
  bool is_of_programs_;
  Identifier identify_;
  std::vector<Case> cases_;
};

BothSides<Report> race(const Match& match, double budget_seconds, double threshold) {
  const std::vector<Case>& cases = match.cases();
  Output terminal("/dev/stderr");
  ProgressLine progress(terminal);
  const auto show = [&](const std::string& text) {
    progress.show(fmt::format("{}, {} gone", text, clock_text(progress.seconds())));
    terminal.flush();
  };
  const ContestRules rules{
      .budget_seconds = budget_seconds,
      .threshold = threshold,
      .run = [&](std::size_t side, std::span<const CaseOrder> orders) { return match.run(side, orders); },
      .on_progress = [&](std::size_t open) { show(fmt::format("{} of {} unsettled", open, cases.size())); },
      .clock_seconds = [&] { return progress.seconds(); }};
  BothSides<std::vector<Result>> results = hold_contest(cases.size(), rules);
  progress.erase();
  terminal.flush();
  BothSides<Report> reports;
  for (std::size_t side = 0; side < 2; ++side) {
    for (std::size_t index = 0; index < results[side].size(); ++index) results[side][index].id = cases[index].id;
    reports[side].results = std::move(results[side]);
  }
  return reports;
}

}  // namespace

ExitStatus ab_command(const Request& request) {
  const double budget_seconds = parse_real("--budget, in seconds,", request.budget, 0, 1e6);
  const Match match(request);
  VerdictOutput output(request);
  const HeldSignals held;
  const BothSides<Report> reports = race(match, budget_seconds, output.threshold());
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
      request.allow_missing);
}

}  // namespace benchjit::driver
