// Decides whether times have changed, given how much they vary anyway. docs/reports.md explains the method.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "driver/input/values.hpp"
#include "driver/report/result.hpp"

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

// Both are measurable.
struct ResultPair {
  const Result* before;
  const Result* after;
};

bool is_measurable(const Result& result);

// For pairs timed in different processes. The intervals hold for all pairs together. `threshold` is a fraction.
std::vector<Change> changes_between_runs(std::span<const ResultPair> pairs, double threshold);

// For pairs timed in the same turns, which drift hits alike.
std::vector<Change> changes_within_run(std::span<const ResultPair> pairs, double threshold);

}  // namespace benchjit::driver
