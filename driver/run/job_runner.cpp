#include "driver/run/job_runner.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <new>

#include "benchjit/cpu.hpp"
#include "driver/base/random.hpp"
#include "driver/harness/check/checker.hpp"
#include "driver/harness/check/dumps.hpp"
#include "driver/harness/check/terms.hpp"
#include "driver/harness/timing/timer.hpp"
#include "driver/model/repro.hpp"
#include "driver/run/targets.hpp"

namespace benchjit::driver {
namespace {

Candidates still_running(std::vector<Candidate>& candidates) {
  Candidates running;
  for (Candidate& candidate : candidates) {
    if (candidate.in_the_running()) running.push_back(&candidate);
  }
  return running;
}

bool can_attempt(const Target& target, Mode mode) {
  const bool follows_isa = target.plugin == nullptr || target.plugin->runs_every_isa();
  return host_supports(target.isa) || (mode == Mode::generate && follows_isa);
}

// A thread that sleeps between parallel regions wakes too late to overlap with the others.
bool may_race(const Candidate& candidate) {
  return starts_own_team(candidate.target) && !candidate.target.backend.is_peer();
}

void filter_by_impl(const Settings& settings, Candidate& candidate) {
  const std::string& impl = candidate.result.impl;
  const bool is_global = !settings.global_impl_filter.parts.empty();
  const ImplFilter& filter = settings.filter_in_force();
  const auto in_impl = [&](const std::string& part) { return impl.find(part) != std::string::npos; };
  if (!filter.parts.empty() && std::ranges::any_of(filter.parts, in_impl) != filter.keeps) {
    candidate.skip(fmt::format("--{}{} {}", is_global ? "global-" : "",
                               filter.keeps ? "impl doesn't match" : "skip-impl matches", impl));
  } else if (settings.fails_reference_impls && in_impl("ref")) {
    candidate.fail(fmt::format("--check-ref-impl: {} is a reference implementation", impl));
  }
}

// Each kernel's scratch is reserved by itself first, so that a kernel that asks for too much loses only its own result.
void reserve_scratch(const JobContext& job, Candidate& candidate) {
  const std::size_t bytes = candidate.kernel->scratch_bytes();
  if (bytes > std::size_t{1} << 56) {
    return candidate.fail(fmt::format("it asks for {} bytes of scratch, which no machine has", bytes));
  }
  if (bytes == 0 || job.settings.mode == Mode::generate) return;
  try {
    job.workspace.reserve(job.tensors, {.scratch = bytes, .elsewhere = job.trial.working_bytes()});
  } catch (const TooLarge& error) {
    candidate.miss(fmt::format("with its scratch it {}", error.what()));
  }
}

void create_kernel(const JobContext& job, const Description& problem, Auditor& auditor, Candidate& candidate) {
  candidate.attempt(job.activity, Phase::creating, [&] {
    const Stopwatch stopwatch;
    candidate.kernel = job.trial.create(candidate.target);
    candidate.create_ns = stopwatch.ns();
    const Kernel& kernel = *candidate.kernel;
    candidate.result.impl = kernel.impl();
    candidate.result.isa = kernel.isa_used().value_or(candidate.result.isa);
    filter_by_impl(job.settings, candidate);
    if (!candidate.in_the_running()) return;
    if (!job.settings.dump_code_folder.empty()) {
      dump_code(job.settings.dump_code_folder, problem, candidate.target, kernel);
    }
    candidate.code = kernel.code();
    const bool audits = job.settings.mode != Mode::run;
    candidate.result.check = check_of(job.settings, candidate.target);
    const std::optional<Isa> isa = promised_isa(candidate.target, kernel);
    candidate.result.isa_audited = audits && isa && !(candidate.target.backend.is_foreign() && candidate.code.empty());
    if (!audits) return;
    Findings findings;
    for (const Instructions function : candidate.code) auditor.audit(function, isa, findings);
    candidate.record(std::move(findings));
  });
  if (candidate.in_the_running()) reserve_scratch(job, candidate);
}

// Of the jobs of a sweep, the problem's usual one is the one that reads and writes files.
Settings without_files(Settings settings) {
  settings.buffer_prefix = settings.dump_prefix = settings.dump_code_folder = "";
  return settings;
}

}  // namespace

void JobRunner::run_steps(const Job& job, const Description& problem, std::unique_ptr<Trial>& trial,
                          std::vector<Candidate>& candidates) {
  if (job.settings->is_timed() || std::ranges::any_of(candidates, may_race)) {
    brief_spinning_.reset();
  } else if (may_use_threads(job) && !brief_spinning_) {
    brief_spinning_.emplace();
  }
  const Settings settings = job.piece ? without_files(*job.settings) : *job.settings;
  if (!values_ || values_->seed() != settings.seed) values_.emplace(settings.seed);
  TrialContext trial_context{derive_seed(settings.seed, identity_of(problem)), *values_, job.piece};
  // The other modes report how long generating takes.
  if (settings.mode == Mode::check) trial_context.recent_kernels = &recent_kernels_;
  trial = job.problem->start(trial_context);
  const JobContext context{
      settings, *trial, trial->tensors(), trial_context.seed, workspace_, activity_, stepping_ == Stepping::allowed};

  // Before any kernel is made, so that a problem too large is refused at once.
  if (settings.mode != Mode::generate) workspace_.reserve(context.tensors, {.elsewhere = trial->working_bytes()});
  for (Candidate* candidate : still_running(candidates)) create_kernel(context, problem, auditor_, *candidate);
  if (settings.mode == Mode::generate || still_running(candidates).empty()) return;
  if (job.piece) return sweep(context, still_running(candidates));
  if (settings.mode == Mode::run) return run_unchecked(context, still_running(candidates));
  if (!settings.is_timed() || settings.checks_first) check(context, still_running(candidates));
  if (!settings.is_timed() || still_running(candidates).empty()) return;
  measure(context, still_running(candidates));
  check_after_timing(context, still_running(candidates));
}

std::vector<Result> JobRunner::run(const Job& job, const Casualties& casualties) {
  const Stopwatch stopwatch;
  activity_.forget_regions();
  const Description problem = job.problem->describe();
  std::unique_ptr<Trial> trial;  // Outlives the kernels, which may refer to it.
  std::vector<Candidate> candidates;
  for (const Target& target : targets_of(*job.settings, preparation_.plugins)) {
    const auto casualty = casualties.find(candidates.size());
    candidates.push_back(
        {candidates.size(), target,
         casualty != casualties.end() ? casualty->second : blank_result(problem, *job.settings, target)});
    // The other cores have other pieces.
    if (job.piece) candidates.back().target.threads = 1;
    if (const auto broken = preparation_.broken.find(target.backend.name); broken != preparation_.broken.end()) {
      record_violation(candidates.back().result, broken->second);
    } else if (!can_attempt(target, job.settings->mode)) {
      candidates.back().miss(fmt::format("this CPU lacks {}", name(target.isa)));
    }
  }

  try {
    if (!still_running(candidates).empty()) run_steps(job, problem, trial, candidates);
  } catch (const Declined& declined) {
    for (Candidate* candidate : still_running(candidates)) candidate->skip(declined.what());
  } catch (const TooLarge& error) {
    for (Candidate* candidate : still_running(candidates)) candidate->miss(error.what());
  } catch (const std::bad_alloc&) {
    const std::string reason = fmt::format("out of memory, with tensors of {} bytes", job.problem->work());
    for (Candidate* candidate : still_running(candidates)) candidate->miss(reason);
  } catch (const std::exception& error) {
    for (Candidate* candidate : still_running(candidates)) candidate->fail(error.what());
  }

  std::vector<Result> results;
  const double share_ms = stopwatch.ns() / 1e6 / static_cast<double>(candidates.size());
  for (Candidate& candidate : candidates) {
    if (candidate.kernel) candidate.attempt(activity_, Phase::destroying, [&] { candidate.kernel.reset(); });
    candidate.settle();
    candidate.result.elapsed_ms += share_ms;
    results.push_back(std::move(candidate.result));
  }
  return results;
}

}  // namespace benchjit::driver
