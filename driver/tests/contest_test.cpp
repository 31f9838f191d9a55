#include "driver/run/contest.hpp"

#include <gmock/gmock.h>

#include <cmath>

#include "driver/base/random.hpp"
#include "driver/report/analysis/comparison.hpp"

namespace benchjit::driver {
namespace {

// Its speed wanders by a quarter, each process adds a few per cent of its own, and one run in ten is disturbed.
class NoisyMachine {
 public:
  NoisyMachine(std::uint64_t seed, double slowdown_of_first) : random_(seed), slowdown_(slowdown_of_first) {}

  Comparison compare(std::size_t cases, double budget_seconds = 10) {
    runs.assign(cases, 0);
    const auto run = [this](std::size_t side, std::span<const CaseOrder> orders) { return this->run(side, orders); };
    const auto results =
        hold_contest(cases, {budget_seconds, 0.05, run, [](std::size_t) {}, [this] { return seconds; }});
    for (std::size_t side = 0; side < 2; ++side) reports_[side].results = results[side];
    return compare_reports(reports_[0], reports_[1], 0.05, Pairing::paired);
  }

  double seconds = 0;
  std::vector<int> runs;

 private:
  std::vector<Result> run(std::size_t side, std::span<const CaseOrder> orders) {
    std::vector<Result> results;
    for (const CaseOrder& order : orders) {
      Result& result = results.emplace_back();
      result.id = std::to_string(order.index);
      if (!order.calls) continue;
      double ns = 5000 * (1 + 0.25 * std::sin(seconds)) * (1 + random_.between(-30, 30) / 1000.0);
      if (random_.below(10) == 0) ns *= 1.5;
      if (side == 1 && order.index == 0) ns *= slowdown_;
      result.timing.emplace().median_ns = ns;
      seconds += 0.002;
      ++runs[order.index];
    }
    return results;
  }

  Random random_;
  double slowdown_;
  BothSides<Report> reports_;
};

TEST(Contest, IdenticalSidesRaiseNoAlarmAndStopEarly) {
  for (std::uint64_t seed = 0; seed < 10; ++seed) {
    NoisyMachine machine(seed, 1);
    const Comparison comparison = machine.compare(12);
    EXPECT_EQ(comparison.count(Verdict::same), 12);
    EXPECT_FALSE(comparison.regressed());
    EXPECT_LT(machine.seconds, 5);
  }
}

TEST(Contest, ATenthMoreInOneProblemIsFound) {
  for (std::uint64_t seed = 0; seed < 10; ++seed) {
    NoisyMachine machine(seed, 1.1);
    const Comparison comparison = machine.compare(12);
    EXPECT_EQ(comparison.timed[0].change.verdict, Verdict::slower);
    EXPECT_EQ(comparison.count(Verdict::same), 11);
  }
}

TEST(Contest, AGrossSlowdownIsFoundWhateverTheBudget) {
  for (const double budget_seconds : {0.0, 0.1, 1.0}) {
    for (std::uint64_t seed = 0; seed < 10; ++seed) {
      NoisyMachine machine(seed, 2);
      const Comparison comparison = machine.compare(200, budget_seconds);
      EXPECT_EQ(comparison.timed[0].change.verdict, Verdict::slower);
      EXPECT_EQ(comparison.count(Verdict::slower), 1);
    }
  }
}

TEST(Contest, WhatTheBudgetLeavesOpenIsUndecided) {
  NoisyMachine machine(1, 1.03);
  EXPECT_EQ(machine.compare(12, 0).conclusion(), Conclusion::undecided);
  EXPECT_LT(machine.seconds, 1);
}

TEST(Contest, TheRunsGoToTheProblemThatIsHardestToSettle) {
  NoisyMachine machine(1, 1.045);
  machine.compare(12);
  EXPECT_GT(machine.runs[0], std::ranges::max(std::span(machine.runs).subspan(1)));
  EXPECT_LT(machine.seconds, 10.1);
}

}  // namespace
}  // namespace benchjit::driver
