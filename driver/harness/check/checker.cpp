#include "driver/harness/check/checker.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <optional>
#include <tuple>

#include "benchjit/cpu.hpp"
#include "driver/base/parallel.hpp"
#include "driver/base/random.hpp"
#include "driver/harness/check/checked_call.hpp"
#include "driver/harness/check/dumps.hpp"
#include "driver/harness/check/masked_load_probe.hpp"
#include "driver/harness/check/stepping.hpp"
#include "driver/harness/check/team.hpp"
#include "driver/harness/pinning.hpp"
#include "driver/harness/plugin.hpp"

namespace benchjit::driver {
namespace {

// An element that is never written can't be right under all three. As floats they are large or NaN, so that a kernel
// that adds to its output shows too.
constexpr std::array<std::byte, 3> poisons{std::byte{0x5a}, std::byte{0xff}, std::byte{0x71}};

// Candidates that are held to the same terms share each pass's data.
struct CheckTerms {
  Strictness strictness;
  Allowances allowances;
  std::size_t overread;

  bool operator<(const CheckTerms& other) const {
    return std::tie(strictness, allowances, overread) < std::tie(other.strictness, other.allowances, other.overread);
  }
};

CheckTerms terms_of(const Settings& settings, const Target& target) {
  const Strictness usual = target.backend.kind == Backend::Kind::peer ? Strictness::loose : Strictness::exact;
  const Strictness strictness = settings.check.value_or(usual);
  if (target.plugin == nullptr) return {strictness, settings.allowances, 0};
  return {strictness, settings.allowances | target.plugin->allowances(), target.plugin->table().overread_bytes};
}

// Someone else's kernel under the full check. It may branch on anything, and shows us no code.
bool gets_extra_checks(const CheckTerms& terms, const Candidate& candidate) {
  return candidate.target.backend.is_foreign() && terms.strictness == Strictness::exact;
}

std::size_t total_bytes(std::span<const Tensor> tensors) {
  std::size_t bytes = 0;
  for (const Tensor& tensor : tensors) bytes += tensor.bytes;
  return bytes;
}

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

// What sets one pass apart from the others.
struct PassPlan {
  Purpose purpose;
  int number;  // It gives the seed and the poison.
  int index;   // Among the trial's passes.
  Placement placement;
};

PassPlan usual_pass(Purpose purpose, int index) { return {purpose, index, index, usual_placement(index)}; }

class Checker {
 public:
  Checker(const JobContext& job, std::span<std::byte> memo)
      : job_(job), memo_(memo), has_given_inputs_(has_tensor_files(job.settings.buffer_prefix, job.tensors)) {}

  bool has_given_inputs() const { return has_given_inputs_; }

  void run_pass(const PassPlan& plan, const CheckTerms& terms, const Candidates& candidates) {
    if (std::ranges::none_of(candidates, &Candidate::in_the_running)) return;
    const Pass pass = pass_of(plan, terms, candidates.size() > 1 ? memo_ : std::span<std::byte>());
    const Buffers buffers = fill(pass, plan.placement, terms);
    for (Candidate* candidate : candidates) {
      if (!candidate->in_the_running()) continue;
      call_and_verify(pass, buffers, *candidate);
      dump_if_wanted(pass, buffers, *candidate);
    }
  }

  // One more call, which is only watched. Where the ISA is the CPU's best, the plugin interface lets a kernel use more.
  void audit_by_stepping(const CheckTerms& terms, Candidate& candidate) {
    if (!candidate.in_the_running() || candidate.target.isa == host_isa() || !job_.may_step) return;
    const Pass pass = pass_of(extra_pass(0, {Placement::Kind::odd}), terms, {});
    fill(pass, {Placement::Kind::odd}, terms);
    const Buffers call = prepare_call(pass, candidate);
    SteppingCaller caller(job_.activity);
    Findings findings;
    candidate.attempt(job_.activity, Phase::running, [&] {
      candidate.kernel->inputs_changed(call);
      candidate.kernel->run(call, &caller);
      candidate.result.scrutiny.isa_audited |= caller.audit(candidate.target.isa, findings);
    });
    if (!findings.clean()) candidate.record(std::move(findings));
  }

  // The `count`th pass beyond the trial's own.
  PassPlan extra_pass(int count, Placement placement) const {
    const int passes = job_.trial.passes();
    return {Purpose::check, passes + count, count % passes, placement};
  }

 private:
  Pass pass_of(const PassPlan& plan, const CheckTerms& terms, std::span<std::byte> memo) const {
    return {.purpose = plan.purpose,
            .strictness = terms.strictness,
            .allowances = terms.allowances,
            .index = plan.index,
            .seed = derive_seed(job_.seed, static_cast<std::uint64_t>(plan.number)),
            .poison = poisons[static_cast<std::size_t>(plan.number) % poisons.size()],
            .memo = memo,
            .extra = plan.number != plan.index};
  }

  Buffers fill(const Pass& pass, Placement placement, const CheckTerms& terms) {
    Slack slack = machine_slack();
    slack.after += terms.overread;
    const Buffers buffers = job_.workspace.place(placement, slack, pass.seed);
    job_.trial.fill(pass, buffers);
    if (pass.purpose == Purpose::given) load_tensors(job_.settings.buffer_prefix, job_.tensors, buffers);
    job_.workspace.seal_inputs();
    return buffers;
  }

  Buffers prepare_call(const Pass& pass, const Candidate& candidate) {
    const Buffers call = job_.workspace.prepare_call(candidate.kernel->scratch_bytes(), pass.poison);
    job_.workspace.publish(job_.activity);
    return call;
  }

  // Left to the scheduler, a team's threads often take turns on one CPU, and a race can't show.
  void pin_if_threaded(const Target& target) {
    constexpr std::size_t worth_pinning_bytes = std::size_t{1} << 20;
    const bool is_worth_it = target.backend.is_foreign() || total_bytes(job_.tensors) >= worth_pinning_bytes;
    if (!pinning_ && target.threads > 1 && threads_are_openmps(target) && is_worth_it) pinning_.emplace();
    if (pinning_) pinning_->pin_for(target);
  }

  void call_and_verify(const Pass& pass, const Buffers& buffers, Candidate& candidate) {
    const Target& target = candidate.target;
    const bool checking = job_.settings.mode != Mode::run;
    const bool starts_a_team = starts_own_team(target);
    const Buffers call = prepare_call(pass, candidate);
    pin_if_threaded(target);
    Findings findings;
    CheckedCaller caller(job_.trial.stack_alignment(pass), findings);
    candidate.attempt(job_.activity, Phase::running, [&] {
      candidate.kernel->inputs_changed(call);
      if (starts_a_team) gather_team(target.threads);
      candidate.kernel->run(call, checking ? &caller : nullptr);
      if (starts_a_team) inspect_team(target.threads, findings);
    });
    job_.workspace.inspect(findings);
    if (!checking || !candidate.in_the_running()) return;
    job_.trial.verify(pass, target, buffers, findings);
    if (!findings.clean() || !pass.extra) candidate.record(std::move(findings));
  }

  // The dump is of the given inputs if there are any, and otherwise of the first pass; but the first failure stays.
  void dump_if_wanted(const Pass& pass, const Buffers& buffers, const Candidate& candidate) {
    if (job_.settings.dump_prefix.empty() || job_.is_piece || dumped_a_failure_) return;
    const bool failed = !candidate.in_the_running();
    if (has_given_inputs_ ? pass.purpose == Purpose::given : (pass.index == 0 && !pass.extra) || failed) {
      dump_tensors(job_.settings.dump_prefix, job_.tensors, buffers);
      dumped_a_failure_ = failed;
    }
  }

  const JobContext& job_;
  std::span<std::byte> memo_;
  bool has_given_inputs_;
  bool dumped_a_failure_ = false;
  std::optional<Pinning> pinning_;
};

// Returns the memo, which is done without if it doesn't fit.
std::span<std::byte> reserve(const JobContext& job, const Candidates& candidates) {
  const bool is_shared = candidates.size() > 1 && job.settings.mode != Mode::run;
  const std::size_t memo_bytes = is_shared ? job.trial.memo_bytes() : 0;
  Needs needs{.scratch = most_scratch(candidates), .spare = memo_bytes, .elsewhere = job.trial.working_bytes()};
  try {
    job.workspace.reserve(job.tensors, needs);
  } catch (const TooLarge&) {
    needs.spare = 0;
    job.workspace.reserve(job.tensors, needs);
  }
  return job.workspace.spare(needs.spare);
}

std::map<CheckTerms, Candidates> group_by_terms(const Settings& settings, const Candidates& candidates) {
  std::map<CheckTerms, Candidates> groups;
  for (Candidate* candidate : candidates) groups[terms_of(settings, candidate->target)].push_back(candidate);
  return groups;
}

}  // namespace

Slack machine_slack() {
  constexpr std::size_t one_vector = info(Isa::avx2).vector_bytes;
  return masked_lanes_fault() ? Slack{one_vector, one_vector} : Slack{};
}

Scrutiny scrutiny_of(const Settings& settings, const Target& target) {
  if (settings.mode == Mode::run) return {Depth::executed};
  if (settings.mode == Mode::generate) return {Depth::initialized};
  const CheckTerms terms = terms_of(settings, target);
  if (settings.is_timed() && !settings.checks_first) return {Depth::after_timing, terms.allowances};
  return {terms.strictness == Strictness::loose ? Depth::loose : Depth::exact, terms.allowances};
}

void check(const JobContext& job, const Candidates& candidates) {
  Checker checker(job, reserve(job, candidates));
  for (const auto& [terms, group] : group_by_terms(job.settings, candidates)) {
    if (checker.has_given_inputs()) checker.run_pass(usual_pass(Purpose::given, 0), terms, group);
    for (int index = 0; index < job.trial.passes(); ++index) {
      checker.run_pass(usual_pass(Purpose::check, index), terms, group);
    }
    Candidates foreign;
    for (Candidate* candidate : group) {
      if (gets_extra_checks(terms, *candidate)) foreign.push_back(candidate);
    }
    if (foreign.empty()) continue;
    int count = 0;
    for (const Placement& placement : extra_placements(job.tensors)) {
      checker.run_pass(checker.extra_pass(count++, placement), terms, foreign);
    }
    for (Candidate* candidate : foreign) checker.audit_by_stepping(terms, *candidate);
  }
}

void sweep(const JobContext& job, const Candidates& candidates) {
  const WithoutThreads other_cores_have_other_pieces;
  Checker checker(job, reserve(job, candidates));
  const std::map<CheckTerms, Candidates> groups = group_by_terms(job.settings, candidates);
  for (int index = 0; index < job.trial.passes(); ++index) {
    for (const auto& [terms, group] : groups) checker.run_pass(usual_pass(Purpose::check, index), terms, group);
  }
  for (Candidate* candidate : candidates) {
    Swept swept = job.trial.swept(candidate->target);
    candidate->result.accuracy = std::move(swept.accuracy);
    if (candidate->in_the_running()) candidate->record(std::move(swept.findings));
  }
}

void check_after_timing(const JobContext& job, const Candidates& candidates) {
  Checker checker(job, reserve(job, candidates));
  for (const auto& [terms, group] : group_by_terms(job.settings, candidates)) {
    checker.run_pass(checker.extra_pass(1, {Placement::Kind::against_start}), terms, group);
  }
  for (Candidate* candidate : candidates) {
    if (candidate->result.status != Status::failed) continue;
    candidate->result.mismatches.after_timing = candidate->result.mismatches.count != 0;
    candidate->result.reason += ", after being timed";
  }
}

void run_unchecked(const JobContext& job, const Candidates& candidates) {
  Checker checker(job, reserve(job, candidates));
  for (const auto& [terms, group] : group_by_terms(job.settings, candidates)) {
    checker.run_pass(usual_pass(checker.has_given_inputs() ? Purpose::given : Purpose::timing, 0), terms, group);
  }
}

}  // namespace benchjit::driver
