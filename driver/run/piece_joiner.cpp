#include "driver/run/piece_joiner.hpp"

#include <utility>

#include "driver/harness/candidate.hpp"

namespace benchjit::driver {
namespace {

Findings findings_in(Result& result) {
  const std::optional<Allowances> cover = result.mismatches.covered_by;
  return {std::move(result.mismatches), std::move(result.violations), cover};
}

void join_piece(Result& whole, Result piece) {
  whole.elapsed_ms += piece.elapsed_ms;
  if (whole.accuracy && piece.accuracy) whole.accuracy->join(*piece.accuracy);
  if (!whole.accuracy) whole.accuracy = std::move(piece.accuracy);
  if (whole.is_faultless() && piece.status != Status::passed) {
    whole.status = piece.status;
    whole.reason = piece.reason;
    whole.missing = piece.missing;
    if (!whole.is_faultless()) whole.timing.reset();
  }
  // Each piece would repeat a violation.
  if (!whole.violations.empty()) piece.violations.clear();
  Findings findings = findings_in(whole);
  findings.append(findings_in(piece));
  record_findings(whole, std::move(findings));
}

}  // namespace

bool continues(const Job& job, const Job& earlier) {
  return job.problem == earlier.problem && job.settings == earlier.settings && job.piece > earlier.piece;
}

void PieceJoiner::add(std::span<const Job> jobs, std::size_t index, std::vector<Result> results) {
  const Job& job = jobs[index];
  if (latest_ != nullptr && !continues(job, *latest_)) flush();
  has_gap_ |= index > 0 && continues(job, jobs[index - 1]) && latest_ != &jobs[index - 1];
  if (latest_ == nullptr) {
    held_ = std::move(results);
  } else {
    for (std::size_t target = 0; target < held_.size(); ++target) join_piece(held_[target], std::move(results[target]));
  }
  latest_ = &job;
  if (index + 1 < jobs.size() && continues(jobs[index + 1], job)) return;
  if (has_gap_) return flush();
  sink_(*std::exchange(latest_, nullptr), held_);
}

void PieceJoiner::flush() {
  if (latest_ == nullptr) return;
  for (Result& result : held_) {
    if (!result.is_faultless()) continue;
    result.status = Status::skipped;
    result.reason = "the sweep didn't finish";
    result.timing.reset();
  }
  has_gap_ = false;
  sink_(*std::exchange(latest_, nullptr), held_);
}

}  // namespace benchjit::driver
