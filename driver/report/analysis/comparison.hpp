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
  std::string_view by;  // `all`, `driver`, `isa`, `type` or `layout`.
  std::string name;
  std::size_t problems;
  Change change;
};

// How the two sides were timed: in runs of their own, or in runs that `ab` made two by two.
enum class Pairing : bool { separate, paired };

// A whole comparison in a word, which is the first of these that applies.
enum class Conclusion : std::uint8_t { regression, still_failing, weaker_check, incomplete, undecided, no_regression };

inline constexpr std::array<Choice<Conclusion>, 6> conclusion_names{{
    {"Regression", Conclusion::regression},
    {"Still failing", Conclusion::still_failing},
    {"Weaker check", Conclusion::weaker_check},
    {"Incomplete", Conclusion::incomplete},
    {"Undecided", Conclusion::undecided},
    {"No regression", Conclusion::no_regression},
}};

struct Comparison {
  Pairing pairing = Pairing::separate;
  double threshold = 0;
  std::vector<ComparedPair> timed;
  std::vector<const Result*> newly_failing;
  std::vector<const Result*> still_failing;
  std::vector<ResultPair> less_accurate;  // Sweeps whose error has grown, past its bound.
  std::vector<ResultPair> less_checked;   // They pass now, but under a weaker check than before.
  std::vector<const Result*> fixed;
  std::vector<const Result*> missing;     // Old results that are now gone, or not run, checked or timed.
  std::vector<const Result*> mistrusted;  // Of the new report.
  std::vector<const Result*> added;
  std::vector<GroupMean> means;
  std::vector<std::string> warnings;
  bool complete = true;  // Both reports are complete.

  std::size_t count(Verdict verdict) const;
  std::size_t slower_means() const;
  bool regressed() const;
  bool lost_work() const { return !missing.empty() || !less_checked.empty() || !complete; }
  Conclusion conclusion() const;
};

// Throws std::invalid_argument if the reports have nothing in common.
Comparison compare_reports(const Report& before, const Report& after, double threshold,
                           Pairing pairing = Pairing::separate);

std::vector<ComparedPair> judge_each(std::span<const ResultPair> pairs, std::span<const Shift> shifts,
                                     double threshold);

}  // namespace benchjit::driver
