// Decides whether times have changed, given how much they vary anyway. change.cpp explains the method.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "driver/base/values.hpp"
#include "driver/model/result.hpp"

namespace benchjit::driver {

enum class Verdict : std::uint8_t { slower, faster, inconclusive, same };

inline constexpr std::array<Choice<Verdict>, 4> verdict_names{{
    {"slower", Verdict::slower},
    {"faster", Verdict::faster},
    {"inconclusive", Verdict::inconclusive},
    {"same", Verdict::same},
}};

struct Change {
  double ratio = 1;  // The time after, over the time before.
  Interval interval;
  Verdict verdict = Verdict::same;
};

// Where times are compared, both are measurable.
struct ResultPair {
  const Result* before;
  const Result* after;
};

bool is_measurable(const Result& result);

// How far a pair's time has moved, in natural logarithms, where a ratio is a difference and 0.01 is 1%.
struct Shift {
  double value = 0;
  double variance = 0;
  double margin = 0;    // Half the width of an interval that holds for all pairs together.
  double by_clock = 0;  // Without the control.
  double weight = 0;    // The variance of a difference of the two sides' means, where that of one run is 1.
  bool repeated = false;
};

// For pairs timed in different processes, with the limit as a control.
std::vector<Shift> shifts_between_runs(std::span<const ResultPair> pairs);

// For pairs timed in the same turns, which drift hits alike.
std::vector<Shift> shifts_within_run(std::span<const ResultPair> pairs);

// For pairs whose runs were made two by two, one just after the other. No control is needed.
std::vector<Shift> shifts_between_paired_runs(std::span<const ResultPair> pairs);

// `threshold` is a fraction.
Change judge(const Shift& shift, double threshold);

// The geometric mean of some of the shifts of `problems` pairs, as one of `groups` that are judged.
Change judge_together(std::span<const Shift> shifts, std::size_t problems, std::size_t groups, double threshold);

}  // namespace benchjit::driver
