#include "driver/run/contest.hpp"

#include <algorithm>
#include <cmath>
#include <random>

#include "driver/base/held_signals.hpp"
#include "driver/base/statistics.hpp"
#include "driver/harness/threads.hpp"
#include "driver/report/analysis/change.hpp"

namespace benchjit::driver {
namespace {

// Processes differ far more than one's samples do, so many short runs say more than a few long ones.
constexpr double run_ns = 0.5e6;
constexpr std::int64_t fewest_calls = 5;
constexpr std::int64_t first_calls = 10;
// A machine's speed wanders within tens of milliseconds, so the two runs of a pair must be closer than that.
constexpr double process_ns = 4e6;
// Whatever the budget. Six runs are the fewest that still give an interval when an outlier is trimmed from each end.
constexpr std::size_t runs_owed = 6;
constexpr std::size_t runs_owed_to_a_suspect = 30;

class Contest {
 public:
  Contest(std::size_t cases, const ContestRules& rules) : rules_(rules), cases_(cases) {}

  BothSides<std::vector<Result>> hold() && {
    try {
      check();
      time_all();
    } catch (const Interrupted&) {
      // What is known so far is still wanted.
    }
    return std::move(results_);
  }

 private:
  void check() {
    std::vector<CaseOrder> orders;
    for (std::size_t index = 0; index < cases_; ++index) orders.push_back({index, std::nullopt});
    BothSides<std::vector<Result>> checked;
    for (std::size_t side = 0; side < 2; ++side) checked[side] = rules_.run(side, orders);
    results_ = std::move(checked);
  }

  void time_all() {
    const double start = rules_.clock_seconds();
    const auto in_time = [&] { return rules_.clock_seconds() - start < rules_.budget_seconds; };
    // The first round is owed to every case, whatever the budget.
    bool is_owed = true;
    for (std::vector<std::size_t> open = timeable(); !open.empty(); open = unsettled(is_owed)) {
      std::ranges::shuffle(open, shuffler_);
      for (std::span rest = open; !rest.empty() && (is_owed || in_time());) {
        rules_.on_progress(open.size());
        rest = rest.subspan(time_some(rest));
      }
      is_owed = !in_time();
    }
  }

  std::vector<std::size_t> timeable() const {
    std::vector<std::size_t> indices;
    for (std::size_t index = 0; index < cases_; ++index) {
      if (results_[0][index].is_faultless() && results_[1][index].is_faultless()) indices.push_back(index);
    }
    return indices;
  }

  // A change is settled once it is also clear of half the threshold, so that a lucky spell doesn't end its timing.
  bool is_settled(const Shift& shift) const {
    const Verdict verdict = judge(shift, rules_.threshold).verdict;
    if (verdict == Verdict::inconclusive) return false;
    return verdict == Verdict::same || std::abs(shift.value) - shift.margin > std::log1p(rules_.threshold) / 2;
  }

  bool is_owed_a_run(std::size_t index, const Shift& shift) const {
    const bool may_be_slower =
        shift.value > std::log1p(rules_.threshold) && judge(shift, rules_.threshold).verdict == Verdict::inconclusive;
    return results_[1][index].timing->runs.size() < (may_be_slower ? runs_owed_to_a_suspect : runs_owed);
  }

  std::vector<std::size_t> unsettled(bool only_if_owed) const {
    std::vector<std::size_t> indices = timeable();
    std::erase_if(indices, [&](std::size_t index) {
      return !is_measurable(results_[0][index]) || !is_measurable(results_[1][index]);
    });
    const auto pair_at = [&](std::size_t index) { return ResultPair{&results_[0][index], &results_[1][index]}; };
    const std::vector<Shift> shifts = shifts_between_paired_runs(each_of(indices, pair_at));
    std::vector<std::size_t> open;
    for (std::size_t pair = 0; pair < shifts.size(); ++pair) {
      if (only_if_owed && !is_owed_a_run(indices[pair], shifts[pair])) continue;
      if (!is_settled(shifts[pair])) open.push_back(indices[pair]);
    }
    return open;
  }

  // The time of one call on the slower side. Before the first run it is a guess, which leads to `first_calls` calls.
  double call_ns(std::size_t index) const {
    const auto& old = results_[0][index].timing;
    const auto& now = results_[1][index].timing;
    return old && now ? std::max({old->median_ns, now->median_ns, 0.1}) : run_ns / first_calls;
  }

  // Takes cases from the front for one pair of processes, and returns how many.
  std::size_t time_some(std::span<const std::size_t> indices) {
    std::vector<CaseOrder> orders;
    bool is_single_threaded = true;
    for (double ns = 0; orders.size() < indices.size() && ns < process_ns;) {
      const std::size_t index = indices[orders.size()];
      const std::int64_t calls = std::max<std::int64_t>(std::llround(run_ns / call_ns(index)), fewest_calls);
      orders.push_back({index, calls});
      ns += static_cast<double>(calls) * call_ns(index);
      is_single_threaded &= results_[0][index].threads == 1 && results_[1][index].threads == 1;
    }
    // Both then inherit one CPU. CPUs differ in what shares their cores.
    Pinning pinning;
    if (is_single_threaded) pinning.pin(1);
    BothSides<std::vector<Result>> timed;
    const std::size_t first = shuffler_() % 2;
    for (const std::size_t side : {first, 1 - first}) timed[side] = rules_.run(side, orders);
    for (std::size_t i = 0; i < orders.size(); ++i) add_runs(orders[i].index, {&timed[0][i], &timed[1][i]});
    return orders.size();
  }

  void add_runs(std::size_t index, const BothSides<Result*>& runs) {
    const bool both_were_timed = runs[0]->timing && runs[1]->timing;
    for (std::size_t side = 0; side < 2; ++side) {
      Result& result = results_[side][index];
      if (!runs[side]->timing) result = std::move(*runs[side]);
      if (both_were_timed) add_run(result, *runs[side]->timing);
    }
  }

  static void add_run(Result& result, const Timing& run) {
    Timing& timing = result.timing ? *result.timing : result.timing.emplace();
    timing.packed_stayed_warm |= run.packed_stayed_warm;
    timing.runs.push_back({run.median_ns, run.limit_ns});
    timing.median_ns = median_of(each_of(timing.runs, &RunTiming::median_ns));
  }

  const ContestRules& rules_;
  std::size_t cases_;
  BothSides<std::vector<Result>> results_;
  std::mt19937_64 shuffler_{1};
};

}  // namespace

BothSides<std::vector<Result>> hold_contest(std::size_t cases, const ContestRules& rules) {
  unbind_this_thread();
  return Contest(cases, rules).hold();
}

}  // namespace benchjit::driver
