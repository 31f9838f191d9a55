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

// Times can be compared only if both results are is_measurable().
struct ResultPair {
  const Result* before;
  const Result* after;
};

bool is_measurable(const Result& result);

// How far a pair's time has moved, as the natural logarithm of the ratio, so that 0.01 is about 1%.
struct Shift {
  double value = 0;
  double variance = 0;
  double margin = 0;    // Half the width of an interval that holds for all pairs together.
  double by_clock = 0;  // The shift in the raw times, not corrected by the limit's.
  double weight = 0;    // The variance of the difference of the sides' means, in units of one run's variance.
  bool repeated = false;
};

// For pairs timed in different processes. The limit's time corrects for drift in the machine's speed.
std::vector<Shift> shifts_between_runs(std::span<const ResultPair> pairs);

// For pairs that took turns in one process, so that drift affects both alike.
std::vector<Shift> shifts_within_run(std::span<const ResultPair> pairs);

// For pairs whose runs were made two by two, one just after the other, so that they need no correction.
std::vector<Shift> shifts_between_paired_runs(std::span<const ResultPair> pairs);

// `threshold` is a fraction.
Change judge(const Shift& shift, double threshold);

// Judges the geometric mean of some shifts. `problems` is the count of all pairs, and `groups` that of the means that
// are judged.
Change judge_together(std::span<const Shift> shifts, std::size_t problems, std::size_t groups, double threshold);

}  // namespace benchjit::driver
