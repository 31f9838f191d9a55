// What has changed between two reports, as plain data that points into them.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "driver/model/report.hpp"
#include "driver/report/analysis/change.hpp"

namespace benchjit::driver {

struct ComparedPair {
  ResultPair results;
  Change change;
};

struct GroupMean {
  std::string_view by;  // `all`, `isa`, `type` or `layout`.
  std::string name;
  std::size_t problems;
  Change change;
};

struct Comparison {
  double threshold = 0;
  std::vector<ComparedPair> timed;
  std::vector<const Result*> newly_failing;
  std::vector<const Result*> fixed;
  std::vector<const Result*> missing;  // Of the old report: gone from the new one, or no longer run.
  std::vector<const Result*> added;
  std::vector<GroupMean> means;
  std::vector<std::string> warnings;

  std::size_t count(Verdict verdict) const;
  std::size_t slower_means() const;
  bool regressed() const { return !newly_failing.empty() || count(Verdict::slower) != 0 || slower_means() != 0; }
};

// Throws std::invalid_argument if the reports have nothing in common.
Comparison compare_reports(const Report& before, const Report& after, double threshold);

std::vector<ComparedPair> judge_each(std::span<const ResultPair> pairs, std::span<const Shift> shifts,
                                     double threshold);

}  // namespace benchjit::driver
