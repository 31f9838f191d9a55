#include "driver/harness/check/diagnosis.hpp"

#include <algorithm>
#include <optional>
#include <vector>

namespace benchjit::driver {
namespace {

// Thrown when the kernel turns out to have a fault of another kind, which is then in its result.
struct OtherFault {};

class Diagnosis {
 public:
  Diagnosis(const JobContext& job, PassRunner& runner, const CheckTerms& terms, const PassPlan& failed,
            Candidate& candidate)
      : job_(job), runner_(runner), terms_(terms), failed_(failed), candidate_(candidate), passes_(own_passes(job)) {
    if (failed.is_extra()) passes_.push_back(failed);
  }

  void run() {
    Result& result = candidate_.result;
    // A fault such as a race is no matter of rounding, however small.
    result.mismatches.comes_and_goes = examine({failed_}, terms_).clean() || examine({failed_}, terms_).clean();
    if (result.mismatches.comes_and_goes) return;
    // The loose check has other data than the full one, on which rounding may happen to be worse.
    if (terms_.rule == Rule::loose && result.mismatches.deviations.hint() && passes_the_full_check()) {
      require_sound(runner_.step_through(terms_, candidate_));
      result.mismatches = {};
      return result.conclude(Status::passed, "");
    }
    Findings surveyed = survey(passes_);
    result.errors = std::move(surveyed.errors);
    surveyed_ = std::move(surveyed.mismatches.deviations);
    std::optional<Deviations> deviations = tested(under_needed_conventions());
    if (!deviations) return show_what_no_hint_covers();
    record_hint(result, deviations->hint());
    result.mismatches.deviations = std::move(*deviations);
  }

 private:
  CheckTerms terms_with(const Allowances& allowances) const { return {terms_.rule, allowances, terms_.overread}; }

  void require_sound(const Findings& findings) {
    for (const Violation& violation : findings.violations) record_violation(candidate_.result, violation);
    if (!findings.violations.empty()) throw OtherFault{};
  }

  Findings examine_one(const PassPlan& plan, const CheckTerms& terms) {
    std::optional<Findings> findings = runner_.examine(plan, terms, candidate_);
    if (!findings) throw OtherFault{};
    return std::move(*findings);
  }

  Findings examine(const std::vector<PassPlan>& plans, const CheckTerms& terms) {
    Findings all;
    for (const PassPlan& plan : plans) {
      const Findings findings = examine_one(plan, terms);
      require_sound(findings);
      all.append(findings);
      if (!plan.is_survey && !all.mismatches.deviations.hint()) break;
    }
    return all;
  }

  Findings survey(std::vector<PassPlan> plans) {
    for (PassPlan& plan : plans) plan.is_survey = true;
    return examine(plans, terms_);
  }

  std::vector<PassPlan> with_further_passes(std::vector<PassPlan> plans, const CheckTerms& terms) const {
    std::ranges::move(further_passes(job_, terms, candidate_), std::back_inserter(plans));
    return plans;
  }

  bool passes_the_full_check() {
    const CheckTerms full{Rule::full, terms_.allowances, terms_.overread};
    return std::ranges::all_of(with_further_passes(own_passes(job_), full),
                               [&](const PassPlan& plan) { return examine_one(plan, full).clean(); });
  }

  // A small problem's own passes show too few values to say what other seeds will need.
  std::vector<PassPlan> other_seeds() const {
    constexpr std::size_t enough_bytes = std::size_t{4} << 20;
    constexpr int first_unused = 1 << 10;
    const auto rounds = static_cast<int>(std::min<std::size_t>(enough_bytes / (total_bytes(job_.tensors) + 1), 64));
    std::vector<PassPlan> plans;
    for (int count = 0; count < std::min(rounds * job_.trial.passes(), first_unused); ++count) {
      plans.push_back(extra_pass(job_.trial, first_unused + count, {Placement::Kind::against_end}));
    }
    return plans;
  }

  Deviations deviations_under(const Allowances& allowances) {
    Deviations deviations(allowances);
    const CheckTerms terms = terms_with(allowances);
    deviations.add(allowances == terms_.allowances ? surveyed_ : examine(passes_, terms).mismatches.deviations);
    if (deviations.hint()) deviations.add(examine(other_seeds(), terms).mismatches.deviations);
    return deviations;
  }

  // Grants every convention, and then withdraws each one that the hint can do without at no cost.
  Deviations under_needed_conventions() {
    Allowances granted = terms_.allowances | job_.trial.conventions();
    Deviations deviations = deviations_under(granted);
    for (bool Allowances::*const convention : {&Allowances::rounded_mean, &Allowances::onnx}) {
      const std::optional<Allowances> hint = deviations.hint();
      if (!hint || granted.*convention == terms_.allowances.*convention) continue;
      granted.*convention = false;
      Deviations without = deviations_under(granted);
      std::optional<Allowances> other = without.hint();
      if (other) (*other).*convention = true;
      granted.*convention = other != hint;
      if (other == hint) deviations = std::move(without);
    }
    return deviations;
  }

  // Passes at other alignments and with other deciding elements may show more, which then goes into the hint.
  std::optional<Deviations> tested(Deviations deviations) {
    constexpr int most_tries = 3;
    for (int tries = 0; tries < most_tries; ++tries) {
      const std::optional<Allowances> hint = deviations.hint();
      if (!hint || *hint == terms_.allowances) break;
      const CheckTerms terms = terms_with(*hint);
      const Findings findings = examine(with_further_passes(passes_, terms), terms);
      if (findings.clean()) {
        require_sound(runner_.step_through(terms, candidate_));
        return deviations;
      }
      deviations.add(findings.mismatches.deviations);
    }
    return std::nullopt;
  }

  // The first wrong values may be mere rounding errors that hide the real fault. This finds one that even the widest
  // hint wouldn't accept.
  void show_what_no_hint_covers() {
    const CheckTerms terms = terms_with(terms_.allowances | widest_hint);
    std::vector<PassPlan> plans = with_further_passes(passes_, terms);
    std::ranges::move(other_seeds(), std::back_inserter(plans));
    const std::vector<Mismatch> beyond = examine(plans, terms).mismatches.first;
    Mismatches& shown = candidate_.result.mismatches;
    if (!beyond.empty() && beyond.front().index != shown.first.front().index) shown.beyond_hints = beyond.front();
  }

  const JobContext& job_;
  PassRunner& runner_;
  const CheckTerms& terms_;
  const PassPlan& failed_;
  Candidate& candidate_;
  std::vector<PassPlan> passes_;  // The trial's own, and the one that failed.
  Deviations surveyed_;           // On those.
};

}  // namespace

void diagnose(const JobContext& job, PassRunner& runner, const CheckTerms& terms, const PassPlan& failed,
              Candidate& candidate) {
  const Result& result = candidate.result;
  if (result.status != Status::failed || result.mismatches.deviations.empty() || !result.violations.empty()) return;
  try {
    Diagnosis(job, runner, terms, failed, candidate).run();
  } catch (const OtherFault&) {
    // A kernel that declines a later call has still failed.
    candidate.result.status = Status::failed;
  }
}

}  // namespace benchjit::driver
