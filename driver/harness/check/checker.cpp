#include "driver/harness/check/checker.hpp"

#include <algorithm>
#include <map>
#include <optional>

#include "driver/base/parallel.hpp"
#include "driver/harness/check/pass_runner.hpp"
#include "driver/harness/check/stepping.hpp"
#include "driver/harness/symbols.hpp"

namespace benchjit::driver {
namespace {

Placement usual_placement(int index) {
  using enum Placement::Kind;
  if (index % min_passes == 0) return {against_end};
  if (index % min_passes == 1) return {against_start};
  return {index < min_passes ? odd : anywhere};
}

// Small tensors get every alignment within a cache line. Large ones get those that vector code tells apart.
std::vector<Placement> extra_placements(std::span<const Tensor> tensors) {
  using enum Placement::Kind;
  constexpr std::size_t small_bytes = std::size_t{256} << 10;
  if (total_bytes(tensors) > small_bytes) return {{in_step, 16}, {in_step, 32}, {in_step, 48}, {anywhere}};
  std::vector<Placement> placements;
  const std::size_t step = std::ranges::min(tensors, {}, &Tensor::alignment).alignment;
  for (const Placement::Kind kind : {in_step, staggered}) {
    for (std::size_t offset = 0; offset < 64; offset += step) placements.push_back({kind, offset});
  }
  return placements;
}

PassPlan usual_pass(const Trial& trial, Purpose purpose, int index) {
  return {purpose, trial.data_of(index), index, index, usual_placement(index)};
}

// The `count`th pass beyond the trial's own.
PassPlan extra_pass(const Trial& trial, int count, Placement placement) {
  const int index = count % trial.passes();
  return {Purpose::check, trial.data_of(index), trial.passes() + count, index, placement};
}

std::map<CheckTerms, Candidates> group_by_terms(const Settings& settings, const Candidates& candidates) {
  std::map<CheckTerms, Candidates> groups;
  for (Candidate* candidate : candidates) groups[terms_of(settings, candidate->target)].push_back(candidate);
  return groups;
}

// Someone else's kernel under the full check. It may branch on anything, and shows us no code.
bool is_searched(const CheckTerms& terms, const Candidate& candidate) {
  return candidate.target.backend.is_foreign() && terms.rule == Rule::full;
}

// A peer is a yardstick and not the code under test, so by default it is spared the time that this takes. The system's
// own functions choose their code by the CPU.
bool is_stepped(const CheckTerms& terms, const Backend& backend) {
  if (backend.is_peer()) return terms.rule == Rule::full;
  if (backend.source == Backend::Source::function) return !is_system_code(load_symbol(backend.name));
  return backend.is_foreign();
}

// The passes of the candidates that are held to one set of terms.
class GroupCheck {
 public:
  GroupCheck(const JobContext& job, PassRunner& runner, const CheckTerms& terms, const Candidates& group)
      : job_(job), runner_(runner), terms_(terms), group_(group) {}

  void run() {
    if (runner_.has_given_inputs()) runner_.run(usual_pass(job_.trial, Purpose::given, 0), terms_, group_);
    for (int index = 0; index < job_.trial.passes(); ++index) {
      runner_.run(usual_pass(job_.trial, Purpose::check, index), terms_, group_);
    }
    if (terms_.overread > 0)
      runner_.run(extra_pass(job_.trial, 0, {Placement::Kind::before_read_only}), terms_, group_);
    try_alignments();
    probe();
    audit_compiled_code();
  }

 private:
  void try_alignments() {
    Candidates searched = group_;
    std::erase_if(searched, [&](const Candidate* candidate) { return !is_searched(terms_, *candidate); });
    if (searched.empty()) return;
    int count = 0;
    for (const Placement& placement : extra_placements(job_.tensors)) {
      runner_.run(extra_pass(job_.trial, count++, placement), terms_, searched);
    }
  }

  // A kernel's probes depend on nothing but itself, so its repro line has the same ones.
  void probe() {
    std::map<Probe, Candidates> takers;
    for (Candidate* candidate : group_) {
      if (!candidate->in_the_running()) continue;
      const Probing probing = is_searched(terms_, *candidate) ? Probing::searching : Probing::telling;
      for (Probe& probe : job_.trial.probes(candidate->target, *candidate->kernel, probing)) {
        takers[std::move(probe)].push_back(candidate);
      }
    }
    for (const auto& [probe, candidates] : takers) {
      runner_.run({Purpose::check, probe.data, 1, 1, {Placement::Kind::against_start}, probe.places}, terms_,
                  candidates);
    }
  }

  void audit_compiled_code() {
    for (Candidate* candidate : group_) {
      if (!job_.may_step || !candidate->in_the_running()) continue;
      const std::optional<Isa> isa = promised_isa(candidate->target, *candidate->kernel);
      if (!isa || !is_stepped(terms_, candidate->target.backend)) continue;
      runner_.step_through(extra_pass(job_.trial, 0, {Placement::Kind::odd}), terms_, *isa, *candidate);
    }
  }

  const JobContext& job_;
  PassRunner& runner_;
  const CheckTerms& terms_;
  const Candidates& group_;
};

}  // namespace

void check(const JobContext& job, const Candidates& candidates) {
  PassRunner runner(job, candidates);
  for (const auto& [terms, group] : group_by_terms(job.settings, candidates))
    GroupCheck(job, runner, terms, group).run();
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
    if (candidate->in_the_running()) candidate->record(std::move(swept.findings));
  }
}

void check_after_timing(const JobContext& job, const Candidates& candidates) {
  PassRunner runner(job, candidates);
  for (const auto& [terms, group] : group_by_terms(job.settings, candidates)) {
    if (runner.has_given_inputs() && !job.settings.checks_first)
      runner.run(usual_pass(job.trial, Purpose::given, 0), terms, group);
    runner.run(extra_pass(job.trial, 1, {Placement::Kind::against_start}), terms, group);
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
