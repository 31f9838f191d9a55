// What the checks found wrong with one kernel.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "driver/model/result.hpp"

namespace benchjit::driver {

struct Findings {
  static constexpr std::size_t max_shown = 8;

  Mismatches mismatches;  // A verifier adds to `compared` itself.
  std::vector<Violation> violations;
  std::vector<DataErrors> errors{};       // For each kind of data, when all kinds were tried.
  std::optional<std::string> mistrust{};  // If set, why too few values could be judged to trust a pass.

  bool clean() const { return mismatches.count == 0 && violations.empty(); }

  // Counts a wrong element. `describe` makes its Mismatch, and is called for the first few alone.
  template <class Describe>
  void add_mismatch(const Describe& describe) {
    ++mismatches.count;
    if (mismatches.first.size() < max_shown) mismatches.first.push_back(describe());
  }

  void add_violation(ViolationKind kind, std::string detail) {
    if (violations.size() < max_shown) violations.push_back({kind, std::move(detail)});
  }

  void append(const Findings& later) {
    mismatches.deviations.add(later.mismatches.deviations);
    for (const DataErrors& each : later.errors) add_errors(errors, each);
    mismatches.count += later.mismatches.count;
    mismatches.compared += later.mismatches.compared;
    for (const Mismatch& mismatch : later.mismatches.first) {
      if (mismatches.first.size() < max_shown) mismatches.first.push_back(mismatch);
    }
    for (const Violation& violation : later.violations) add_violation(violation.kind, violation.detail);
  }
};

// Stores the findings in the result, and fails it unless they are clean.
void record_findings(Result& result, Findings findings);

// Replaces the result's hint.
void record_hint(Result& result, const std::optional<Allowances>& hint);

// Fails the result for that reason.
void record_violation(Result& result, Violation violation);

// Adds the accuracy and the findings of another part of a sweep: a piece, or a shard's pieces. A repeat counts once.
void join_sweep(Result& whole, Result part);

}  // namespace benchjit::driver
