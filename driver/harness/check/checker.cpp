#include "driver/harness/check/checker.hpp"

#include <map>
#include <optional>

#include "driver/base/parallel.hpp"
#include "driver/base/vectors.hpp"
#include "driver/harness/check/diagnosis.hpp"
#include "driver/harness/check/pass_runner.hpp"

namespace benchjit::driver {
namespace {

std::map<CheckTerms, Candidates> group_by_terms(const Settings& settings, const Candidates& candidates) {
  std::map<CheckTerms, Candidates> groups;
  for (Candidate* candidate : candidates) groups[terms_of(settings, candidate->target)].push_back(candidate);
  return groups;
}

// Each kernel stops at the first pass that it fails.
void check_group(const JobContext& job, PassRunner& runner, const CheckTerms& terms, const Candidates& group) {
  std::map<Candidate*, PassPlan> last_passes;
  const auto run = [&](const PassPlan& plan, const Candidates& takers) {
    runner.run(plan, terms, takers);
    for (Candidate* taker : takers) {
      if (!taker->in_the_running()) last_passes.try_emplace(taker, plan);
    }
  };
  for (const PassPlan& plan : own_passes(job)) run(plan, group);

  const auto is_earlier = [](const PassPlan& a, const PassPlan& b) { return a.key() < b.key(); };
  std::map<PassPlan, Candidates, decltype(is_earlier)> further;
  for (Candidate* candidate : group) {
    if (!candidate->in_the_running()) continue;
    for (PassPlan& plan : further_passes(job, terms, *candidate)) add_once(further[std::move(plan)], candidate);
  }
  for (const auto& [plan, takers] : further) run(plan, takers);

  for (Candidate* candidate : group) {
    if (const auto last = last_passes.find(candidate); last != last_passes.end()) {
      diagnose(job, runner, terms, last->second, *candidate);
    } else if (Findings findings = runner.step_through(terms, *candidate); !findings.clean()) {
      candidate->record(std::move(findings));
    }
  }
}

}  // namespace

void check(const JobContext& job, const Candidates& candidates) {
  PassRunner runner(job, candidates);
  for (const auto& [terms, group] : group_by_terms(job.settings, candidates)) check_group(job, runner, terms, group);
}

void sweep(const JobContext& job, const Candidates& candidates) {
  const WithoutThreads other_cores_have_other_pieces;
  PassRunner runner(job, candidates);
  const std::map<CheckTerms, Candidates> groups = group_by_terms(job.settings, candidates);
  for (int index = 0; index < job.trial.passes(); ++index) {
    for (const auto& [terms, group] : groups) runner.run(usual_pass(job.trial, Purpose::check, index), terms, group);
  }
  for (Candidate* candidate : candidates) {
    Swept swept = job.trial.swept(candidate->target);
    candidate->result.accuracy = std::move(swept.accuracy);
    if (!candidate->in_the_running()) continue;
    candidate->record(std::move(swept.findings));
    // A sweep has tried all its inputs, so there is no further data on which to test the hint.
    record_hint(candidate->result, candidate->result.mismatches.deviations.hint());
  }
}

void check_after_timing(const JobContext& job, const Candidates& candidates) {
  PassRunner runner(job, candidates);
  for (const auto& [terms, group] : group_by_terms(job.settings, candidates)) {
    if (runner.has_given_inputs() && !job.settings.checks_first)
      runner.run(usual_pass(job.trial, Purpose::given, 0), terms, group);
    const PassPlan plan = extra_pass(job.trial, 1, {Placement::Kind::against_start});
    runner.run(plan, terms, group);
    // If the kernel passed before it was timed, this failure isn't one of rounding, so it gets no hint.
    if (job.settings.checks_first) continue;
    for (Candidate* candidate : group) diagnose(job, runner, terms, plan, *candidate);
  }
  for (Candidate* candidate : candidates) {
    if (candidate->result.status != Status::failed) continue;
    candidate->result.mismatches.after_timing = candidate->result.mismatches.count != 0;
    candidate->result.reason += ", after being timed";
  }
}

void run_unchecked(const JobContext& job, const Candidates& candidates) {
  PassRunner runner(job, candidates);
  for (const auto& [terms, group] : group_by_terms(job.settings, candidates)) {
    runner.run(usual_pass(job.trial, runner.has_given_inputs() ? Purpose::given : Purpose::timing, 0), terms, group);
  }
}

}  // namespace benchjit::driver
