#include "driver/harness/check/checker.hpp"

#include <algorithm>
#include <array>
#include <map>

#include "driver/base/random.hpp"
#include "driver/harness/check/checked_call.hpp"
#include "driver/harness/check/dumps.hpp"
#include "driver/harness/check/masked_load_probe.hpp"
#include "driver/harness/plugin.hpp"

namespace benchjit::driver {
namespace {

// An element that is never written can't be right under all three. As floats they are large or NaN, so that a kernel
// that adds to its output shows too.
constexpr std::array<std::byte, 3> poisons{std::byte{0x5a}, std::byte{0xff}, std::byte{0x71}};
constexpr std::array<Placement, 3> placements{Placement::against_end, Placement::against_start, Placement::misaligned};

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

class Checker {
 public:
  Checker(const JobContext& job, std::span<std::byte> memo)
      : job_(job), memo_(memo), has_given_inputs_(has_tensor_files(job.settings.buffer_prefix, job.tensors)) {}

  bool has_given_inputs() const { return has_given_inputs_; }

  void run_pass(Purpose purpose, int index, const CheckTerms& terms, const Candidates& candidates) {
    if (std::ranges::none_of(candidates, &Candidate::in_the_running)) return;
    const Pass pass{purpose,
                    terms.strictness,
                    terms.allowances,
                    index,
                    derive_seed(job_.seed, static_cast<std::uint64_t>(index)),
                    poisons[static_cast<std::size_t>(index % min_passes)],
                    candidates.size() > 1 ? memo_ : std::span<std::byte>()};
    Slack slack = machine_slack();
    slack.after += terms.overread;
    const Buffers buffers = job_.workspace.place(placements[turn_of(pass)], slack, pass.seed);
    job_.trial.fill(pass, buffers);
    if (purpose == Purpose::given) load_tensors(job_.settings.buffer_prefix, job_.tensors, buffers);
    job_.workspace.seal_inputs();
    for (Candidate* candidate : candidates) {
      if (!candidate->in_the_running()) continue;
      call_and_verify(pass, buffers, *candidate);
      dump_if_wanted(pass, buffers, *candidate);
    }
  }

 private:
  static std::size_t turn_of(const Pass& pass) { return static_cast<std::size_t>(pass.index % min_passes); }

  void call_and_verify(const Pass& pass, const Buffers& buffers, Candidate& candidate) {
    Kernel& kernel = *candidate.kernel;
    const bool checking = job_.settings.mode != Mode::run;
    const Buffers call = job_.workspace.prepare_call(kernel.scratch_bytes(), pass.poison);
    job_.workspace.publish(job_.activity);
    Findings findings;
    CheckedCaller caller(job_.trial.stack_alignment(pass), findings);
    candidate.attempt(job_.activity, Stage::running, [&] {
      kernel.inputs_changed(call);
      kernel.run(call, checking ? &caller : nullptr);
    });
    job_.workspace.inspect(findings);
    if (!checking || !candidate.in_the_running()) return;
    job_.trial.verify(pass, candidate.target, buffers, findings);
    candidate.record(std::move(findings));
  }

  // The dump is of the given inputs if there are any, and otherwise of the first pass; but the first failure stays.
  void dump_if_wanted(const Pass& pass, const Buffers& buffers, const Candidate& candidate) {
    if (job_.settings.dump_prefix.empty() || dumped_a_failure_) return;
    const bool failed = !candidate.in_the_running();
    if (has_given_inputs_ ? pass.purpose == Purpose::given : pass.index == 0 || failed) {
      dump_tensors(job_.settings.dump_prefix, job_.tensors, buffers);
      dumped_a_failure_ = failed;
    }
  }

  const JobContext& job_;
  std::span<std::byte> memo_;
  bool has_given_inputs_;
  bool dumped_a_failure_ = false;
};

// Returns the memo, which is done without if it doesn't fit.
std::span<std::byte> reserve(const JobContext& job, const Candidates& candidates, std::size_t memo_bytes) {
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

void check(const JobContext& job, const Candidates& candidates) {
  Checker checker(job, reserve(job, candidates, candidates.size() > 1 ? job.trial.memo_bytes() : 0));
  for (const auto& [terms, group] : group_by_terms(job.settings, candidates)) {
    if (checker.has_given_inputs()) checker.run_pass(Purpose::given, 0, terms, group);
    for (int index = 0; index < job.trial.passes(); ++index) checker.run_pass(Purpose::check, index, terms, group);
  }
}

void run_unchecked(const JobContext& job, const Candidates& candidates) {
  Checker checker(job, reserve(job, candidates, 0));
  for (const auto& [terms, group] : group_by_terms(job.settings, candidates)) {
    checker.run_pass(checker.has_given_inputs() ? Purpose::given : Purpose::timing, 0, terms, group);
  }
}

}  // namespace benchjit::driver
