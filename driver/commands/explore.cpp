// benchjit explore
#include <algorithm>
#include <filesystem>
#include <limits>

#include "benchjit/cpu.hpp"
#include "driver/base/held_signals.hpp"
#include "driver/commands/commands.hpp"
#include "driver/commands/run_output.hpp"
#include "driver/drivers/driver_table.hpp"
#include "driver/explore/drafter.hpp"
#include "driver/explore/failures.hpp"
#include "driver/explore/laggards.hpp"
#include "driver/input/tokens.hpp"

namespace benchjit::driver {
namespace {

struct Budget {
  double seconds;
  std::size_t problems;
};

bool is_interrupted() { return HeldSignals::pending() != 0; }

// Whether a backend of interest accepted the problem. Our own kernels accept everything, so they count only when no
// other backend is being explored.
bool was_taken(const Attempt& attempt) {
  const std::vector<Backend>& backends = attempt.job.settings->backends;
  const bool are_all_ours = std::ranges::none_of(backends, &Backend::is_foreign);
  return std::ranges::any_of(attempt.results, [&](const Result& result) {
    return result.status != Status::skipped &&
           (are_all_ours || std::ranges::find(backends, result.backend, &Backend::name)->is_foreign());
  });
}

class Exploration {
 public:
  Exploration(const RunPlan& plan, Drafter& drafter, Budget budget, RunOutput& output)
      : plan_(plan),
        drafter_(drafter),
        budget_(budget),
        output_(output),
        attempts_(plan.jobs, plan.options.single_process, [this] { show_progress(); }) {}

  void search(std::vector<Attempt> round) {
    attempts_.allow_seconds(budget_.seconds);
    bool is_over = false;
    for (; !round.empty(); round = drafter_.next_round()) {
      std::size_t taken = taken_;
      const auto is_last = [&](const Attempt& attempt) {
        taken += was_taken(attempt) ? 1U : 0U;
        return is_over = taken >= budget_.problems || (plan_.options.fail_fast && has_failure(attempt.results));
      };
      for (Attempt& attempt : attempts_.run(std::move(round), is_last)) take_in(attempt);
      if (is_over || attempts_.is_time_up()) break;
    }
    seconds_searched_ = age_.seconds();
  }

  // Times the slowest problems again, since among hundreds of timings the worst are often only unlucky.
  void time_laggards_again() {
    constexpr std::size_t shown = 10;
    allow_more_time();
    auto planned = each_of(std::exchange(laggards_, {}), [](const Laggard& each) {
      return Attempt{each.draft, each.job};
    });
    for (const Attempt& attempt : attempts_.run(std::move(planned), [](const Attempt&) { return false; })) {
      failures_.add(attempt);
      add_laggard(attempt);
    }
    keep_worst(laggards_, shown);
    for (const Laggard& each : laggards_) repros_.push_back(each.repro);
  }

  void report_failures() {
    allow_more_time();
    const std::size_t failed = failures_.problems();
    std::vector<Attempt> distinct = std::move(failures_).shrunk(attempts_);
    for (Attempt& each : distinct) {
      output_.add(each.job, each.results);
      repros_.push_back(each.results.front().repro);
    }
    if (failed == 0) return;
    failures_text_ = fmt::format("{} failed, and came down to {}{}.", counted(failed, "problem"),
                                 counted(distinct.size(), "distinct failure"),
                                 attempts_.is_time_up() ? " before shrinking was cut short" : "");
  }

  void finish() {
    std::vector<std::string> lines = drafter_.coverage_lines();
    lines.push_back(fmt::format("Explored {} in {:.1f} s; {} more were declined or invalid.",
                                counted(taken_, "problem"), seconds_searched_, declined_));
    if (!failures_text_.empty()) lines.push_back(failures_text_);
    RunOutcome outcome{!is_interrupted(), {}, attempts_.notes()};
    outcome.notes.insert(outcome.notes.end(), lines.begin(), lines.end());
    output_.progress().erase();
    output_.finish_report(outcome, idleness());
    output_.finish_text();
    Output& text = output_.text();
    if (!laggards_.empty()) {
      text.print("\n{}:\n{}\nThe worst problems, timed again:\n{}", means_caption,
                 plain_table(output_.summary().means()), plain_table(laggard_table(laggards_)));
    }
    if (taken_ == 0) text.print("\n{}", plain_table(declines_.skips(5)));
    text.write("\n");
    for (const std::string& line : lines) text.print("{}\n", printable(line));
    text.flush();
    for (const std::string& note : attempts_.notes()) fmt::print(stderr, "benchjit: note: {}\n", note);
  }

  const std::vector<std::string>& repros() const { return repros_; }
  std::string idleness() const { return is_interrupted() ? "" : idleness_.complaint(); }

 private:
  void allow_more_time() { attempts_.allow_seconds(std::max(budget_.seconds, 10.0)); }

  void take_in(Attempt& attempt) {
    failures_.add(attempt);
    for (const Result& result : attempt.results) idleness_.add(result);
    if (!was_taken(attempt)) {
      if (taken_ == 0) declines_.add(attempt.results.front());
      ++declined_;
      return;
    }
    ++taken_;
    drafter_.learn(attempt);
    add_laggard(attempt);
    // A failure is reported once it has been shrunk.
    std::erase_if(attempt.results, [](const Result& result) { return !result.is_faultless(); });
    output_.add_without_text(attempt.job, attempt.results);
  }

  void add_laggard(const Attempt& attempt) {
    constexpr std::size_t timed_again = 20;
    if (!attempt.job.settings->is_timed()) return;
    if (std::optional<Laggard> laggard = laggard_of(attempt, attempts_)) laggards_.push_back(std::move(*laggard));
    keep_worst(laggards_, timed_again);
  }

  void show_progress() {
    output_.progress().show(fmt::format("{}, {} failed, {} gone", counted(taken_, "problem"), failures_.problems(),
                                        clock_text(age_.seconds())));
    output_.text().flush();
  }

  const RunPlan& plan_;
  Drafter& drafter_;
  Budget budget_;
  RunOutput& output_;
  Attempts attempts_;
  Stopwatch age_;
  double seconds_searched_ = 0;
  std::size_t taken_ = 0;
  std::size_t declined_ = 0;
  Summary declines_;
  Idleness idleness_;
  Failures failures_;
  std::string failures_text_;
  std::vector<Laggard> laggards_;
  std::vector<std::string> repros_;
};

RunPlan plan_of(const Subject& subject, const std::vector<Attempt>& round, const std::string& batch_path) {
  if (round.empty()) {
    reject("no problem fits these options: {}",
           subject.first_refusal().empty() ? "--match keeps none" : subject.first_refusal());
  }
  RunPlan plan;
  plan.jobs = each_of(round, &Attempt::job);
  plan.options = subject.common().run;
  plan.seed = subject.common().settings.seed;
  refuse_destroying_files(plan);
  refuse_replacing_inputs(plan, batch_path);
  const auto whole = [](const std::string& path) {
    return std::filesystem::weakly_canonical(std::filesystem::absolute(path));
  };
  if (!batch_path.empty() && !plan.options.json_path.empty() && whole(batch_path) == whole(plan.options.json_path)) {
    reject("-o and --json name the same file");
  }
  return plan;
}

void write_batch(Output& file, std::uint64_t seed, const std::vector<std::string>& repros) {
  file.print("# Found by benchjit explore.\n--seed={}\n", seed);
  for (const std::string& repro : repros) file.print("{} {}\n", repro_marker, repro);
  file.commit();
}

}  // namespace

ExitStatus explore_command(const Request& request) {
  const Budget budget{parse_real("--budget, in seconds,", request.budget, 0.001, 1e6),
                      request.count.empty() ? std::numeric_limits<std::size_t>::max()
                                            : parse_integer<std::size_t>("--count", request.count, 1)};
  const Subjects subjects = subjects_for(request.run_arguments, driver_table());
  const Settings& settings = subjects.front()->common().settings;
  mute_warnings();
  Drafter drafter(subjects, settings.seed);
  std::vector<Attempt> round = drafter.next_round();
  const RunPlan plan = plan_of(*subjects.front(), round, request.batch_path);

  std::optional<Output> batch;
  if (!request.batch_path.empty()) batch.emplace(request.batch_path);
  RunOutput output(plan, request.words);
  std::optional<HeldSignals> held;
  if (!plan.options.single_process) held.emplace();
  Exploration exploration(plan, drafter, budget, output);
  exploration.search(std::move(round));
  exploration.time_laggards_again();
  exploration.report_failures();
  if (batch) write_batch(*batch, plan.seed, exploration.repros());
  exploration.finish();

  bool lacks_an_isa = false;
  for (const Isa isa : settings.isas) {
    if (host_supports(isa) || settings.mode == Mode::generate) continue;
    fmt::print(stderr, "benchjit: this CPU lacks {}, so it wasn't explored\n", name(isa));
    lacks_an_isa = true;
  }
  const bool was_interrupted = HeldSignals::stop_for_pending();
  return exit_status_for({output.tally().failed != 0 || was_interrupted, lacks_an_isa, exploration.idleness()},
                         plan.options.allow_missing);
}

}  // namespace benchjit::driver
