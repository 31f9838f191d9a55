// Times vary far more between processes than within one, so each run (one process) counts as one observation. All the
// arithmetic is on the logarithms of times.
//
// For `compare`, whose two sides were timed apart:
// - A slower machine also slows the limit (the time of only moving the bytes), so a kernel's time is regressed on the
//   limit's. The change is what the limit doesn't explain. The further the limit has moved, the wider the interval.
// - Noise is estimated from repeated runs. With one run on each side, it is estimated from how the problems disagree.
//
// For `ab`, whose runs come in pairs, the change is the 20% trimmed mean of the pairs' ratios.
//
// Intervals are Student's, widened so that all the problems' intervals hold at once (Bonferroni).
#include "driver/report/analysis/change.hpp"

#include <algorithm>
#include <cmath>

#include "driver/base/statistics.hpp"

namespace benchjit::driver {
namespace {

// The chance that at least one of a comparison's intervals misses its true value.
constexpr double family_risk = 0.01;
// A problem's noise is estimated from its own runs, blended with the noise that is typical of all problems. The typical
// noise counts for this many degrees of freedom, which is few because problems differ widely.
constexpr int prior_degrees = 4;
constexpr int many_degrees = StudentBounds::many_degrees;
// A kernel's time follows the limit's about one for one, give or take this much.
constexpr double slope_doubt = 0.3;
// The least noise that is assumed of a run, and of the mean of its problems, however well the runs agree.
constexpr double least_noise = 0.01;
// The least noise that is assumed with one run on each side. It shrinks with more runs, since those are unlikely all to
// agree by luck.
constexpr double unrepeated_noise = 0.04;
// With one run on each side, Student's margin is so wide that a doubled time would pass as noise. So it may exceed the
// normal distribution's margin by at most this.
constexpr double largest_fluke = 0.4;
// The noise that is assumed of a single sample, which shows none of its own.
constexpr double lone_sample_noise = 0.2;
// With fewer problems than this, they aren't used to estimate noise, and their mean gets no narrower interval.
constexpr std::size_t few_problems = 8;

constexpr double square(double value) { return value * value; }

double least_variance(int degrees) {
  return std::max(square(least_noise), square(unrepeated_noise) / (1 + degrees / 2.0));
}

// What the runs of one problem show. `excess` is log(time / limit), `limit` is log(limit), and a shift is the new
// side's mean minus the old side's.
struct Evidence {
  double excess_shift = 0;
  double limit_shift = 0;
  // Sums over the runs, about their own side's means.
  double excess_squares = 0;
  double limit_squares = 0;
  double products = 0;
  int degrees = 0;
  double weight = 0;
  double sampling_variance = 0;
};

// The variance of one process's median, from its own 95% interval.
double sampling_variance(const Timing& timing) {
  if (timing.samples_ns.size() == 1) return square(lone_sample_noise);
  if (!timing.runs.empty() || !(timing.ci95_ns.low > 0 && timing.ci95_ns.high > 0)) return 0;
  return square(std::log(timing.ci95_ns.high / timing.ci95_ns.low) / (2 * 1.96));
}

void add_side(Evidence& evidence, std::span<const RunTiming> runs, bool controlled, double sign) {
  std::vector<double> excess;
  std::vector<double> limit;
  for (const RunTiming& run : runs) {
    limit.push_back(controlled ? std::log(run.limit_ns) : 0);
    excess.push_back(std::log(run.median_ns) - limit.back());
  }
  evidence.excess_shift += sign * mean_of(excess);
  evidence.limit_shift += sign * mean_of(limit);
  evidence.excess_squares += deviation_products(excess, excess);
  evidence.limit_squares += deviation_products(limit, limit);
  evidence.products += deviation_products(excess, limit);
  evidence.degrees += static_cast<int>(runs.size()) - 1;
  evidence.weight += 1 / static_cast<double>(runs.size());
}

Evidence gather_evidence(const ResultPair& pair) {
  const std::vector<RunTiming> before = pair.before->timing->each_run();
  const std::vector<RunTiming> after = pair.after->timing->each_run();
  const auto has_limit = [](const RunTiming& run) { return run.limit_ns > 0; };
  const bool controlled = std::ranges::all_of(before, has_limit) && std::ranges::all_of(after, has_limit);
  Evidence evidence{.sampling_variance =
                        sampling_variance(*pair.before->timing) + sampling_variance(*pair.after->timing)};
  add_side(evidence, before, controlled, -1);
  add_side(evidence, after, controlled, 1);
  return evidence;
}

// The variance between runs that is typical of these problems.
double typical_variance(std::span<const Evidence> all) {
  std::vector<double> variances;
  for (const Evidence& evidence : all) {
    if (evidence.degrees == 0) continue;
    // The median of these estimates is taken below, so each is divided by the median of chi-squared, not by its mean.
    // The formula is Wilson and Hilferty's approximation.
    variances.push_back(evidence.excess_squares / (evidence.degrees * std::pow(1 - 2 / (9.0 * evidence.degrees), 3)));
  }
  if (!variances.empty()) return median_of(variances);
  std::vector<double> shifts = each_of(all, &Evidence::excess_shift);
  if (shifts.size() < few_problems) return 0;
  const double centre = median_of(shifts);
  for (double& shift : shifts) shift = std::abs(shift - centre);
  constexpr double deviation_per_median_deviation = 1.4826;
  return square(deviation_per_median_deviation * median_of(shifts)) / 2;
}

// The bounds that make this many intervals hold at once (Bonferroni).
StudentBounds bounds_for(std::size_t intervals) {
  return StudentBounds(family_risk / static_cast<double>(std::max<std::size_t>(intervals, 1)));
}

// Regresses the excess on the limit, with a slope that stays near 0 until the runs show otherwise. The further the
// limit has moved between the sides, the more the doubt about that slope counts.
Shift controlled_shift(const Evidence& evidence, double typical, StudentBounds& bounds) {
  const double floor = least_variance(evidence.degrees);
  const double leverage = evidence.limit_squares + std::max(typical, floor) / square(slope_doubt);
  const double slope = evidence.products / leverage;
  const int degrees = prior_degrees + evidence.degrees;
  const double noise =
      std::max(prior_degrees * typical + evidence.excess_squares - slope * evidence.products, 0.0) / degrees;
  const double scale = evidence.weight + square(evidence.limit_shift) / leverage;
  const double deviation = std::sqrt(noise * scale);
  const double normal_bound = bounds.at(many_degrees);
  double margin = bounds.at(degrees) * deviation;
  if (evidence.degrees == 0) margin = std::min(margin, normal_bound * deviation + largest_fluke);
  return {.value = evidence.excess_shift - slope * evidence.limit_shift,
          .variance = std::max(square(deviation), evidence.sampling_variance),
          .margin = std::max(margin, normal_bound * std::sqrt(std::max(floor * scale, evidence.sampling_variance))),
          .by_clock = evidence.excess_shift + evidence.limit_shift,
          .weight = evidence.weight,
          .repeated = evidence.degrees > 0};
}

std::vector<double> log_ratios(const ResultPair& pair) {
  const std::vector<RunTiming> before = pair.before->timing->each_run();
  const std::vector<RunTiming> after = pair.after->timing->each_run();
  std::vector<double> ratios(std::min(before.size(), after.size()));
  for (std::size_t run = 0; run < ratios.size(); ++run)
    ratios[run] = std::log(after[run].median_ns / before[run].median_ns);
  return ratios;
}

}  // namespace

bool is_measurable(const Result& result) {
  const auto is_timed = [](const RunTiming& run) { return run.median_ns > 0; };
  return result.is_faultless() && result.timing && result.timing->median_ns > 0 &&
         std::ranges::all_of(result.timing->runs, is_timed);
}

std::vector<Shift> shifts_between_runs(std::span<const ResultPair> pairs) {
  const std::vector<Evidence> all = each_of(pairs, gather_evidence);
  const double typical = typical_variance(all);
  StudentBounds bounds = bounds_for(pairs.size());
  return each_of(all, [&](const Evidence& each) { return controlled_shift(each, typical, bounds); });
}

std::vector<Shift> shifts_within_run(std::span<const ResultPair> pairs) {
  StudentBounds bounds = bounds_for(pairs.size());
  return each_of(pairs, [&](const ResultPair& pair) {
    const Evidence evidence = gather_evidence(pair);
    const double value = std::log(pair.after->timing->median_ns / pair.before->timing->median_ns);
    const double between_runs = evidence.excess_squares / std::max(evidence.degrees, 1);
    // Where a process happens to put code and data moves a time by several per cent, in all of its turns.
    const double variance = std::max(std::max(between_runs, least_variance(evidence.degrees)) * evidence.weight,
                                     evidence.sampling_variance);
    const double bound = bounds.at(evidence.degrees > 0 ? prior_degrees + evidence.degrees : many_degrees);
    return Shift{value, variance, bound * std::sqrt(variance), value, evidence.weight, evidence.degrees > 0};
  });
}

std::vector<Shift> shifts_between_paired_runs(std::span<const ResultPair> pairs) {
  std::vector<Trimmed> ratios;
  std::vector<double> variances;
  for (const ResultPair& pair : pairs) {
    const Trimmed& trimmed = ratios.emplace_back(trimmed_of(log_ratios(pair)));
    if (trimmed.count > 1) variances.push_back(trimmed.squares / (trimmed.count - 1));
  }
  const int prior = variances.size() < few_problems ? 0 : prior_degrees;
  const double typical = prior == 0 ? 0 : median_of(variances);
  StudentBounds bounds = bounds_for(pairs.size());
  std::vector<Shift> shifts;
  for (const auto& [mean, squares, count] : ratios) {
    const int degrees = std::max(prior + count - 1, 1);
    const double variance = std::max((prior * typical + squares) / degrees, least_variance(2 * (count - 1))) / count;
    constexpr int fewest_runs = 4;
    constexpr double unbounded = 10;
    const double margin = count < fewest_runs ? unbounded : bounds.at(degrees) * std::sqrt(variance);
    shifts.push_back({mean, variance, margin, mean, 1.0 / count, true});
  }
  return shifts;
}

Change judge(const Shift& shift, double threshold) {
  const double past = std::log1p(threshold);
  // The shift is corrected by the limit's own shift. With one run on each side, noise in the limit could then fake a
  // change in a kernel whose time didn't move. So the uncorrected time must show at least a quarter of the change.
  const bool borne_out = shift.repeated || shift.by_clock / shift.value > 0.25;
  Verdict verdict = Verdict::inconclusive;
  if (std::abs(shift.value) > std::max(shift.margin, past) && borne_out) {
    verdict = shift.value > 0 ? Verdict::slower : Verdict::faster;
  } else if (std::abs(shift.value) + shift.margin <= past) {
    verdict = Verdict::same;
  }
  return {std::exp(shift.value), {std::exp(shift.value - shift.margin), std::exp(shift.value + shift.margin)}, verdict};
}

Change judge_together(std::span<const Shift> shifts, std::size_t problems, std::size_t groups, double threshold) {
  const auto mean = [&](auto field) { return mean_of(each_of(shifts, field)); };
  Shift together{.value = mean(&Shift::value), .margin = mean(&Shift::margin), .by_clock = mean(&Shift::by_clock)};
  if (shifts.size() >= few_problems) {
    const auto count = static_cast<double>(shifts.size());
    // One disturbed problem mustn't hide what the others agree on.
    const double wild = 10 * median_of(each_of(shifts, &Shift::variance));
    // Similar problems drift together, and averaging doesn't remove that. A small group drifts more than all problems
    // do.
    const double shared = square(least_noise) * static_cast<double>(problems) * mean(&Shift::weight);
    const double variance = (mean([&](const Shift& shift) { return std::min(shift.variance, wild); }) + shared) / count;
    together.margin = bounds_for(groups).at(many_degrees) * std::sqrt(variance);
  }
  Change change = judge(together, threshold);
  // Unless the median problem moved too, a few outliers moved the mean, and they have verdicts of their own.
  const double middle = median_of(each_of(shifts, &Shift::value));
  if (change.verdict != Verdict::same && middle / together.value < 0.5) change.verdict = Verdict::inconclusive;
  return change;
}

}  // namespace benchjit::driver
