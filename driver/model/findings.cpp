#include "driver/model/findings.hpp"

#include <fmt/format.h>

namespace benchjit::driver {
namespace {

Findings take_findings(Result& result) { return {std::move(result.mismatches), std::move(result.violations)}; }

// A hint that covers both. The narrowest needs the deviations, which a saved report lacks, so then the two hints are
// just united.
std::optional<Allowances> hint_for_both(const Mismatches& a, const Mismatches& b) {
  if (a.count == 0 || b.count == 0) return a.count == 0 ? b.covered_by : a.covered_by;
  if (!a.covered_by || !b.covered_by) return std::nullopt;
  if (a.deviations.empty() || b.deviations.empty()) return *a.covered_by | *b.covered_by;
  Deviations both = a.deviations;
  both.add(b.deviations);
  return both.hint();
}

}  // namespace

void record_findings(Result& result, Findings findings) {
  const Mismatches& wrong = findings.mismatches;
  if (!findings.violations.empty()) {
    result.conclude(Status::failed, findings.violations.front().detail);
  } else if (wrong.count > 0) {
    result.conclude(Status::failed, fmt::format("{} of {} values are wrong", wrong.count, wrong.compared));
  }
  result.mismatches = std::move(findings.mismatches);
  result.violations = std::move(findings.violations);
}

void record_hint(Result& result, const std::optional<Allowances>& hint) {
  const bool applies = hint && result.mismatches.count > 0 && result.violations.empty();
  result.mismatches.covered_by = applies ? hint : std::nullopt;
  result.passes_with = applies ? "--allow=" + allowances_text(*hint) : "";
}

void record_violation(Result& result, Violation violation) {
  result.conclude(Status::failed, violation.detail);
  result.violations.push_back(std::move(violation));
  record_hint(result, std::nullopt);
}

void join_sweep(Result& whole, Result part) {
  const std::uint64_t inputs_of_both = whole.swept().inputs + part.swept().inputs;
  if (whole.accuracy && part.accuracy) whole.accuracy->join(*part.accuracy);
  if (!whole.accuracy) whole.accuracy = std::move(part.accuracy);
  const ErrorSummary swept = whole.swept();
  // Keep only the first part's violations, since every part would report the same ones.
  if (!whole.violations.empty()) part.violations.clear();
  const std::optional<Allowances> hint = hint_for_both(whole.mismatches, part.mismatches);
  if (whole.errors.empty()) whole.errors = std::move(part.errors);
  // The kinds of data that were right come from the sweep's small ordinary problem. They would mislead once the sweep
  // itself has found wrong values.
  if (swept.wrong > 0) std::erase_if(whole.errors, [](const DataErrors& errors) { return errors.wrong == 0; });
  Findings findings = take_findings(whole);
  const bool is_repeat = swept.inputs < inputs_of_both;
  if (!is_repeat) findings.append(take_findings(part));
  // A repeated part wasn't appended, but may have found more wrong values.
  if (findings.violations.empty() && swept.wrong > findings.mismatches.count) {
    findings.mismatches.count = swept.wrong;
    findings.mismatches.compared = swept.inputs;
  }
  record_findings(whole, std::move(findings));
  record_hint(whole, hint);
}

}  // namespace benchjit::driver
