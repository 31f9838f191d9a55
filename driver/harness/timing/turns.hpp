// Samples several things in turns, in shuffled order, so that drift hits them alike, and sums up the samples.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "driver/model/result.hpp"

namespace benchjit::driver {

// Fills the median, minimum, mean, interval and samples. The interval is the median's, from order statistics, so it
// assumes no distribution. Six samples are the fewest that reach 95%; for fewer it is their whole range.
Timing summarise(std::vector<double> samples_ns);

struct Contender {
  // Makes that many calls, and returns the nanoseconds that they took together.
  std::function<double(std::int64_t calls)> time_calls;
  bool must_settle = true;  // If not, it only goes along with the others, and out of their budgets.
};

// The times are for each contender.
struct Schedule {
  double sample_ns;  // Short calls are batched up to this.
  double least_ns;
  double budget_ns;
  double precision;  // Stop once each interval is at most this wide, as a share of its median.
  std::optional<std::int64_t> fixed_calls = std::nullopt;  // Time exactly this many instead.
};

// For each contender, the time of one call in each of its turns.
std::vector<std::vector<double>> sample_in_turns(std::span<const Contender> contenders, const Schedule& schedule,
                                                 std::uint64_t seed);

}  // namespace benchjit::driver
