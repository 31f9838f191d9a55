#include "driver/harness/check/pass_runner.hpp"

#include <algorithm>
#include <array>

#include "driver/base/random.hpp"
#include "driver/harness/check/checked_call.hpp"
#include "driver/harness/check/dumps.hpp"
#include "driver/harness/check/stepping.hpp"
#include "driver/harness/threads.hpp"

namespace benchjit::driver {
namespace {

// An element that is never written can't be right under all three. As floats they are large or NaN, so that a kernel
// that adds to its output shows too.
constexpr std::array<std::byte, 3> poisons{std::byte{0x5a}, std::byte{0xff}, std::byte{0x71}};

// The loose rule says nothing of special values, and the user's files stand among ordinary ones.
Data data_under(const CheckTerms& terms, const PassPlan& plan) {
  const bool is_special = plan.data == Data::special_values || plan.data == Data::wide ||
                          plan.data == Data::special_rows || plan.data == Data::masked;
  const bool is_loose = terms.rule == Rule::loose;
  return plan.purpose != Purpose::check || (is_loose && is_special) ? Data::ordinary : plan.data;
}

// Reserves the buffers. Returns the memo, where several kernels share the reference's values, if there is memory for
// it.
std::span<std::byte> reserve(const JobContext& job, const Candidates& candidates) {
  const bool is_shared = candidates.size() > 1 && job.settings.mode != Mode::run;
  const std::size_t memo_bytes = is_shared ? job.trial.memo_bytes() : 0;
  // Each kernel packs just before its call, so they can take turns in one buffer.
  Needs needs{.scratch = most_of(&Kernel::scratch_bytes, candidates),
              .spare = memo_bytes,
              .elsewhere = job.trial.working_bytes(),
              .packed = {most_of(&Kernel::packed_bytes, candidates)}};
  try {
    job.workspace.reserve(job.tensors, needs);
  } catch (const TooLarge&) {
    needs.spare = 0;
    job.workspace.reserve(job.tensors, needs);
  }
  return job.workspace.spare(needs.spare);
}

}  // namespace

PassRunner::PassRunner(const JobContext& job, const Candidates& candidates)
    : job_(job), memo_(reserve(job, candidates)), has_given_inputs_(!job.settings.buffer_prefix.empty()) {}

void PassRunner::run(const PassPlan& plan, const CheckTerms& terms, const Candidates& candidates) {
  if (std::ranges::none_of(candidates, &Candidate::in_the_running)) return;
  const Pass pass = pass_of(plan, terms, candidates.size() > 1 ? memo_ : std::span<std::byte>());
  const Buffers buffers = fill(pass, plan.placement, terms);
  for (Candidate* candidate : candidates) {
    if (!candidate->in_the_running()) continue;
    if (std::optional<Findings> findings = call_and_verify(pass, buffers, *candidate))
      record(pass, std::move(*findings), *candidate);
    dump_if_wanted(pass, buffers, *candidate);
  }
}

std::optional<Findings> PassRunner::examine(const PassPlan& plan, const CheckTerms& terms, Candidate& candidate) {
  const Pass pass = pass_of(plan, terms, {});
  return call_and_verify(pass, fill(pass, plan.placement, terms), candidate);
}

Findings PassRunner::step_through(const CheckTerms& terms, Candidate& candidate) {
  const std::optional<Isa> isa = stepped_isa(job_, terms, candidate);
  if (!isa) return {};
  const PassPlan plan = extra_pass(job_.trial, 0, {Placement::Kind::odd});
  const Pass pass = pass_of(plan, terms, {});
  fill(pass, plan.placement, terms);
  Findings findings;
  set_weights(pass, candidate, findings);
  const Buffers call = prepare_call(pass, candidate);
  const auto run = [&](Caller& caller) { candidate.kernel->run(call, &caller); };
  candidate.attempt(job_.activity, Phase::running,
                    [&] { candidate.result.isa_audited |= audit_by_stepping(run, *isa, job_.activity, findings); });
  return findings;
}

Pass PassRunner::pass_of(const PassPlan& plan, const CheckTerms& terms, std::span<std::byte> memo) const {
  return {.purpose = plan.purpose,
          .rule = terms.rule,
          .allowances = terms.allowances,
          .data = data_under(terms, plan),
          .index = plan.index,
          .seed = derive_seed(job_.seed, static_cast<std::uint64_t>(plan.number)),
          .poison = poisons[static_cast<std::size_t>(plan.number) % poisons.size()],
          .memo = memo,
          .extra = plan.is_extra(),
          .deciding_places = plan.deciding_places,
          .is_survey = plan.is_survey};
}

Buffers PassRunner::fill(const Pass& pass, Placement placement, const CheckTerms& terms) {
  Margins margins = machine_margins();
  margins.after += terms.overread;
  const Buffers buffers = job_.workspace.place(placement, margins, pass.seed);
  job_.trial.fill(pass, buffers);
  if (pass.purpose == Purpose::given) load_tensors(job_.settings.buffer_prefix, job_.tensors, buffers);
  job_.workspace.seal_inputs();
  return buffers;
}

Buffers PassRunner::prepare_call(const Pass& pass, const Candidate& candidate) {
  Buffers call = job_.workspace.prepare_call(candidate.kernel->scratch_bytes(), pass.poison);
  call.packed = packed_;
  job_.workspace.publish(job_.activity);
  return call;
}

// Packing the weights isn't timed, so a kernel mustn't be able to do its real work here. The other inputs therefore
// hold different values meanwhile. Every second pass also calls the kernel on those values, to catch one that only does
// the work in its first call after packing.
bool PassRunner::set_weights(const Pass& pass, Candidate& candidate, Findings& findings) {
  packed_ = job_.workspace.prepare_packed(0, candidate.kernel->packed_bytes(), pass.poison);
  if (!candidate.kernel->packs_weights()) return true;
  job_.workspace.invert_all_inputs_but_weights();
  const Buffers call = prepare_call(pass, candidate);
  CheckedCaller caller(job_.trial.stack_alignment(pass), findings);
  const bool has_ended = candidate.attempt(job_.activity, Phase::running, [&] {
    candidate.kernel->set_weights(call);
    job_.workspace.seal_packed();
    if (pass.index % 2 == 1) candidate.kernel->run(call, &caller);
  });
  job_.workspace.inspect(findings);
  job_.workspace.invert_all_inputs_but_weights();
  return has_ended;
}

// Left to the scheduler, a team's threads often take turns on one CPU, and a race can't show.
void PassRunner::pin_if_threaded(const Target& target) {
  constexpr std::size_t worth_pinning_bytes = std::size_t{1} << 20;
  const bool is_worth_it = target.backend.is_foreign() || total_bytes(job_.tensors) >= worth_pinning_bytes;
  if (!pinning_ && target.threads > 1 && threads_are_openmps(target) && is_worth_it) pinning_.emplace();
  if (pinning_) pinning_->pin_for(target);
}

std::optional<Findings> PassRunner::call_and_verify(const Pass& pass, const Buffers& buffers, Candidate& candidate) {
  const Target& target = candidate.target;
  const bool checking = job_.settings.mode != Mode::run;
  const bool starts_a_team = starts_own_team(target);
  pin_if_threaded(target);
  ++candidate.result.checked_calls;
  Findings findings;
  if (!set_weights(pass, candidate, findings)) return std::nullopt;
  const Buffers call = prepare_call(pass, candidate);
  CheckedCaller caller(job_.trial.stack_alignment(pass), findings);
  const bool has_ended = candidate.attempt(job_.activity, Phase::running, [&] {
    if (starts_a_team) gather_team(target.threads);
    candidate.kernel->run(call, checking ? &caller : nullptr);
    if (starts_a_team) inspect_team(target.threads, findings);
  });
  job_.workspace.inspect(findings);
  if (!checking || !has_ended) return std::nullopt;
  job_.trial.verify(pass, target, buffers, findings);
  return findings;
}

void PassRunner::record(const Pass& pass, Findings findings, Candidate& candidate) {
  // Only some backends get extra passes, so these can't make a result mistrusted, or backends would be judged
  // differently. The exception is a kernel whose only pass is the one after its timing.
  const bool counts = !pass.extra || candidate.result.check.steps == Steps::after_timing;
  if (counts && findings.mistrust) candidate.mistrust = findings.mistrust;
  if (!findings.clean() || !pass.extra) candidate.record(std::move(findings));
}

// The dump is of the given inputs if there are any, and otherwise of the first pass; but the first failure stays.
void PassRunner::dump_if_wanted(const Pass& pass, const Buffers& buffers, const Candidate& candidate) {
  if (job_.settings.dump_prefix.empty() || dumped_a_failure_) return;
  const bool failed = !candidate.in_the_running();
  if (has_given_inputs_ ? pass.purpose == Purpose::given : (pass.index == 0 && !pass.extra) || failed) {
    dump_tensors(job_.settings.dump_prefix, job_.tensors, buffers);
    dumped_a_failure_ = failed;
  }
}

}  // namespace benchjit::driver
