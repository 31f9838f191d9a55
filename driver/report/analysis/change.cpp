#include "driver/report/analysis/change.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "driver/report/analysis/merge.hpp"
#include "driver/report/analysis/statistics.hpp"

namespace benchjit::driver {
namespace {

// All that follows works on logarithms of times, where a ratio is a difference and 0.01 is 1%.

// The chance that any interval of a comparison misses.
constexpr double family_risk = 0.01;
// What the noise common to all problems counts for, in runs, beside a problem's own runs.
constexpr int prior_degrees = 8;
// No two processes agree better than this, whatever a few runs suggest.
constexpr double least_noise = 0.01;
// With one run a side, noise shows only in how problems disagree; with few of them, this much is assumed.
constexpr double unmeasured_noise = 0.04;
constexpr std::size_t few_problems = 8;

struct Evidence {
  double shift = 0;      // With the memory limit as a control.
  double raw_shift = 0;  // By the clock alone.
  double weight = 0;     // The variance of a shift, where that of one run is 1.
  double squares = 0;    // Of the runs about their side's mean.
  int degrees = 0;
  double sampling_variance = 0;
};

// The variance of a median, from its own 95% interval.
double sampling_variance(const Timing& timing) {
  if (!timing.runs.empty() || !(timing.ci95_ns.low > 0 && timing.ci95_ns.high > 0)) return 0;
  return std::pow(std::log(timing.ci95_ns.high / timing.ci95_ns.low) / (2 * 1.96), 2);
}

Evidence gather_evidence(const ResultPair& pair) {
  const std::array timings{&*pair.before->timing, &*pair.after->timing};
  const std::array sides{runs_of(*timings[0]), runs_of(*timings[1])};
  const auto has_limits = [](const auto& runs) {
    return std::ranges::min(runs, {}, &RunTiming::limit_ns).limit_ns > 0;
  };
  const bool controlled = std::ranges::all_of(sides, has_limits);
  Evidence evidence;
  for (std::size_t side = 0; side < sides.size(); ++side) {
    std::vector<double> logs;
    for (const RunTiming& run : sides[side]) logs.push_back(std::log(run.median_ns / (controlled ? run.limit_ns : 1)));
    evidence.shift = mean_of(logs) - evidence.shift;
    evidence.weight += 1 / static_cast<double>(logs.size());
    evidence.squares += squared_deviations(logs);
    evidence.degrees += static_cast<int>(logs.size()) - 1;
    evidence.sampling_variance += sampling_variance(*timings[side]);
  }
  evidence.raw_shift = std::log(timings[1]->median_ns / timings[0]->median_ns);
  return evidence;
}

// The variance between runs that is typical of these problems.
double common_variance(std::span<const Evidence> all) {
  std::vector<double> variances;
  std::vector<double> shifts;
  for (const Evidence& evidence : all) {
    if (evidence.degrees > 0) variances.push_back(evidence.squares / evidence.degrees);
    shifts.push_back(evidence.shift);
  }
  if (!variances.empty()) return std::max(mean_of(variances), least_noise * least_noise);
  if (shifts.size() < few_problems) return unmeasured_noise * unmeasured_noise;
  const double centre = median_of(shifts);
  for (double& shift : shifts) shift = std::abs(shift - centre);
  return std::pow(std::max(1.4826 * median_of(shifts) / std::sqrt(2), least_noise), 2);
}

// Student's bound for one of many intervals (Bonferroni).
class Bounds {
 public:
  explicit Bounds(std::size_t intervals) : risk_(family_risk / static_cast<double>(intervals)) {}

  double at(int degrees) {
    const auto [entry, is_new] = known_.try_emplace(std::min(degrees, 200));
    if (is_new) entry->second = student_bound(risk_, entry->first);
    return entry->second;
  }

 private:
  double risk_;
  std::map<int, double> known_;
};

Change judge(double shift, double margin, double threshold) {
  const double past = std::log1p(threshold);
  Verdict verdict = Verdict::inconclusive;
  if (std::abs(shift) > std::max(margin, past)) {
    verdict = shift > 0 ? Verdict::slower : Verdict::faster;
  } else if (std::abs(shift) + margin <= past) {
    verdict = Verdict::same;
  }
  return {std::exp(shift), {std::exp(shift - margin), std::exp(shift + margin)}, verdict};
}

}  // namespace

bool is_measurable(const Result& result) {
  const auto is_timed = [](const RunTiming& run) { return run.median_ns > 0; };
  return result.status == Status::passed && result.timing && result.timing->median_ns > 0 &&
         std::ranges::all_of(result.timing->runs, is_timed);
}

std::vector<Change> changes_between_runs(std::span<const ResultPair> pairs, double threshold) {
  if (pairs.empty()) return {};
  std::vector<Evidence> all(pairs.size());
  std::ranges::transform(pairs, all.begin(), gather_evidence);
  const double common = common_variance(all);
  Bounds bounds(pairs.size());
  std::vector<Change> changes;
  changes.reserve(all.size());
  for (const Evidence& evidence : all) {
    const int degrees = prior_degrees + evidence.degrees;
    const double variance = (prior_degrees * common + evidence.squares) / degrees * evidence.weight;
    Change change = judge(evidence.shift,
                          bounds.at(degrees) * std::sqrt(std::max(variance, evidence.sampling_variance)), threshold);
    // If the clock doesn't bear it out, it is the control that moved.
    const bool moved = change.verdict == Verdict::slower || change.verdict == Verdict::faster;
    if (moved && evidence.raw_shift / evidence.shift < 0.25) change.verdict = Verdict::inconclusive;
    changes.push_back(change);
  }
  return changes;
}

std::vector<Change> changes_within_run(std::span<const ResultPair> pairs, double threshold) {
  Bounds bounds(std::max<std::size_t>(pairs.size(), 1));
  std::vector<Change> changes;
  changes.reserve(pairs.size());
  for (const ResultPair& pair : pairs) {
    const Evidence evidence = gather_evidence(pair);
    const int degrees = prior_degrees + evidence.degrees;
    const double variance = (prior_degrees * least_noise * least_noise + evidence.squares) / degrees * evidence.weight;
    changes.push_back(judge(evidence.raw_shift,
                            bounds.at(degrees) * std::sqrt(std::max(variance, evidence.sampling_variance)), threshold));
  }
  return changes;
}

}  // namespace benchjit::driver
