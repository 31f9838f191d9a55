#include <gmock/gmock.h>

#include <numeric>
#include <set>

#include "driver/base/random.hpp"
#include "driver/harness/timing/cold_copies.hpp"
#include "driver/harness/timing/turns.hpp"

namespace benchjit::driver {
namespace {

TEST(Statistics, TheIntervalIsTheTextbooks) {
  std::vector<double> samples(100);
  std::iota(samples.rbegin(), samples.rend(), 1);
  const Timing timing = summarise(samples);
  EXPECT_EQ(timing.median_ns, 50.5);
  EXPECT_EQ(timing.min_ns, 1);
  EXPECT_EQ(timing.ci95_ns.low, 40);
  EXPECT_EQ(timing.ci95_ns.high, 61);
  EXPECT_EQ(timing.samples_ns, samples);
  EXPECT_EQ(summarise({7}).ci95_ns.high, 7);
}

TEST(Statistics, TheIntervalHoldsTheMedianOfSkewedTimesAtLeast95TimesIn100) {
  Random random(1);
  int held = 0;
  for (int round = 0; round < 2000; ++round) {
    std::vector<double> samples(20);
    for (double& sample : samples) sample = 1000 / static_cast<double>(1 + random.below(999));
    const Interval interval = summarise(samples).ci95_ns;
    held += interval.low <= 2 && 2 <= interval.high ? 1 : 0;
  }
  EXPECT_GE(held, 1900);
}

// Calls take a set time, with noise, on a machine that may be slowing down. Reading the clock takes 30 ns.
class SimulatedMachine {
 public:
  explicit SimulatedMachine(double slowdown_per_second = 0) : slowdown_(slowdown_per_second) {}

  Contender contender(double call_ns, double noise) {
    return {[this, call_ns, noise](std::int64_t calls) {
      const double luck = 1 + noise * static_cast<double>(random_.below(1000)) / 1000;
      const double ns = 30 + static_cast<double>(calls) * call_ns * luck * (1 + slowdown_ * now_ns / 1e9);
      now_ns += ns;
      return ns;
    }};
  }

  double now_ns = 0;

 private:
  double slowdown_;
  Random random_{1};
};

constexpr Schedule one_second{.sample_ns = 100e3, .least_ns = 4e6, .budget_ns = 1e9, .precision = 0.02};

TEST(Turns, ASteadyCallSettlesEarlyAndIsBatchedPastTheClock) {
  SimulatedMachine machine;
  const auto samples = sample_in_turns(std::vector{machine.contender(5, 0.01)}, one_second, 1);
  EXPECT_NEAR(summarise(samples[0]).median_ns, 5, 0.05);
  EXPECT_LT(machine.now_ns, 5e6);
}

TEST(Turns, ANoisyCallStopsAtItsBudgetWithABoundedNumberOfSamples) {
  SimulatedMachine machine;
  const auto samples = sample_in_turns(std::vector{machine.contender(500, 50)}, one_second, 1);
  EXPECT_NEAR(machine.now_ns, 1e9, 0.05e9);
  EXPECT_LT(samples[0].size(), 1500);
}

TEST(Turns, TheMemoryLimitIsTimedWithinTheKernelsBudget) {
  SimulatedMachine machine;
  const Contender limit{machine.contender(400, 50).time_calls, false};
  const auto samples = sample_in_turns(std::vector{machine.contender(500, 50), limit}, one_second, 1);
  EXPECT_NEAR(machine.now_ns, 1e9, 0.05e9);
  EXPECT_EQ(samples[0].size(), samples[1].size());
}

TEST(Turns, DriftHitsContendersAlike) {
  SimulatedMachine machine(20);
  const auto samples =
      sample_in_turns(std::vector{machine.contender(100, 0), machine.contender(200, 0)}, one_second, 1);
  EXPECT_GT(summarise(samples[0]).median_ns, 120);
  EXPECT_NEAR(summarise(samples[1]).median_ns / summarise(samples[0]).median_ns, 2, 0.05);
}

TEST(Turns, ACallLongerThanTheBudgetIsStillSampledThreeTimes) {
  SimulatedMachine machine;
  EXPECT_EQ(sample_in_turns(std::vector{machine.contender(5e9, 0.1)}, one_second, 1)[0].size(), 3);
}

TEST(Turns, AFixedNumberOfLongCallsGivesThatManySamples) {
  SimulatedMachine machine;
  Schedule fixed = one_second;
  fixed.fixed_calls = 17;
  EXPECT_EQ(sample_in_turns(std::vector{machine.contender(1e4, 0)}, fixed, 1)[0].size(), 17);
}

TEST(ColdCopies, EveryCopyComesRoundOnceAndKeepsInPlaceTensorsTogether) {
  constexpr std::size_t bytes = 1 << 20;
  const std::vector<Tensor> tensors{{"src", 1, Role::input, bytes, 1}, {"dst", 17, Role::output, bytes, 1, 0}};
  EXPECT_EQ(ColdCopies(tensors, {ColdTensors::weights}).bytes(), 0);
  ColdCopies copies(tensors, {ColdTensors::all});
  std::vector<std::byte> warm(bytes, std::byte{7});
  const auto memory = std::make_unique_for_overwrite<std::byte[]>(copies.bytes());
  Buffers buffers{{warm.data(), warm.data()}};
  std::span<std::byte> left(memory.get(), copies.bytes());
  copies.copy(buffers, left);
  EXPECT_TRUE(left.empty());
  std::set<void*> seen;
  for (std::size_t call = 0; call < copies.bytes() / bytes; ++call) {
    copies.turn(buffers);
    ASSERT_EQ(buffers.at(0), buffers.at(1));
    ASSERT_EQ(buffers.at(0)[bytes - 1], std::byte{7});
    ASSERT_TRUE(seen.insert(buffers.at(0)).second);
  }
}

}  // namespace
}  // namespace benchjit::driver
