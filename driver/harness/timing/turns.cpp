#include "driver/harness/timing/turns.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

#include "driver/base/statistics.hpp"

namespace benchjit::driver {
namespace {

// The most samples that can be left out at each end. The number below the true median is binomial.
std::size_t samples_outside_interval(std::size_t count) {
  const auto n = static_cast<double>(count);
  double log_chance = -n * std::log(2.0);
  double tail = std::exp(log_chance);
  for (std::size_t below = 1;; ++below) {
    log_chance += std::log((n - static_cast<double>(below) + 1) / static_cast<double>(below));
    tail += std::exp(log_chance);
    if (tail > 0.025) return below - 1;
  }
}

class Sampler {
 public:
  Sampler(const Contender& contender, const Schedule& schedule) : contender_(contender), schedule_(schedule) {
    calibrate();
  }

  // `after_another`: the caches, the predictors and the clock speed are as some other contender left them.
  void take_turn(bool after_another) {
    constexpr double too_long_to_matter_ns = 50e6;
    if (after_another && call_ns_ < too_long_to_matter_ns) spent_ns_ += contender_.time_calls((batch_ + 7) / 8);
    const std::int64_t calls = schedule_.fixed_calls ? std::min(batch_, *schedule_.fixed_calls - calls_) : batch_;
    const double ns = contender_.time_calls(calls);
    spent_ns_ += ns;
    calls_ += calls;
    samples_.push_back(ns / static_cast<double>(calls));
    // Keeps the report small when settling takes long.
    if (samples_.size() % 200 == 0 && !schedule_.fixed_calls) batch_ *= 2;
  }

  // `out_of_time`: the contenders together have spent what they had.
  bool exhausted(bool out_of_time) const {
    if (schedule_.fixed_calls) return calls_ >= *schedule_.fixed_calls;
    return (out_of_time || spent_ns_ >= schedule_.budget_ns) &&
           samples_.size() >= (call_ns_ > schedule_.budget_ns ? 3U : 6U);
  }

  bool wants_more(bool out_of_time) const {
    if (exhausted(out_of_time)) return false;
    if (schedule_.fixed_calls) return true;
    if (!contender_.must_settle) return false;
    if (spent_ns_ < schedule_.least_ns || samples_.size() < 10) return true;
    const Timing timing = summarise(samples_);
    return timing.ci95_ns.high - timing.ci95_ns.low > schedule_.precision * timing.median_ns;
  }

  // The contenders pool their budgets. This is what this one has put in, less what it has spent. It is charged for at
  // most one budget, so that a slow kernel doesn't take the others' time.
  double balance_ns() const {
    return (contender_.must_settle ? schedule_.budget_ns : 0) - std::min(spent_ns_, schedule_.budget_ns);
  }

  const std::vector<double>& samples() const { return samples_; }

 private:
  void calibrate() {
    // The first call pays for cold code and lazy set-up, so it is believed only if a second can't be afforded.
    call_ns_ = contender_.time_calls(1);
    for (std::int64_t calls = 1; call_ns_ < schedule_.budget_ns || calls > 1; calls *= 4) {
      const double ns = contender_.time_calls(calls);
      call_ns_ = std::max(ns / static_cast<double>(calls), 0.01);
      if (ns >= schedule_.sample_ns / 4 || calls > std::int64_t{1} << 24) break;
    }
    batch_ = std::max<std::int64_t>(std::llround(schedule_.sample_ns / call_ns_), 1);
    if (schedule_.fixed_calls) {
      constexpr double past_the_clock_ns = 2000;
      constexpr std::int64_t most_samples = 1000;
      batch_ = std::max<std::int64_t>(std::llround(past_the_clock_ns / call_ns_),
                                      (*schedule_.fixed_calls - 1) / most_samples + 1);
    }
  }

  const Contender& contender_;
  const Schedule& schedule_;
  double call_ns_ = 0;
  std::int64_t batch_ = 1;
  std::int64_t calls_ = 0;
  double spent_ns_ = 0;
  std::vector<double> samples_;
};

}  // namespace

Timing summarise(std::vector<double> samples_ns) {
  Timing timing;
  timing.samples_ns = samples_ns;
  std::vector<double>& sorted = samples_ns;
  std::ranges::sort(sorted);
  const std::size_t count = sorted.size();
  const std::size_t outside = samples_outside_interval(count);
  timing.median_ns = median_of(sorted);
  timing.min_ns = sorted.front();
  timing.mean_ns = mean_of(sorted);
  timing.ci95_ns = {sorted[outside], sorted[count - 1 - outside]};
  return timing;
}

std::vector<std::vector<double>> sample_in_turns(std::span<const Contender> contenders, const Schedule& schedule,
                                                 std::uint64_t seed) {
  std::vector<Sampler> samplers = each_of(contenders, [&](const Contender& each) { return Sampler(each, schedule); });
  std::vector<std::size_t> order(samplers.size());
  std::iota(order.begin(), order.end(), 0);
  std::mt19937_64 shuffler(seed);
  std::size_t previous = samplers.size() - 1;
  while (true) {
    double balance_ns = 0;
    for (const Sampler& sampler : samplers) balance_ns += sampler.balance_ns();
    const bool out_of_time = balance_ns <= 0;
    if (std::ranges::none_of(samplers, [&](const Sampler& sampler) { return sampler.wants_more(out_of_time); })) break;
    std::ranges::shuffle(order, shuffler);
    for (const std::size_t next : order) {
      if (!samplers[next].exhausted(out_of_time)) samplers[next].take_turn(std::exchange(previous, next) != next);
    }
  }
  return each_of(samplers, &Sampler::samples);
}

}  // namespace benchjit::driver
