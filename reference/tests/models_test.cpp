#include <gmock/gmock.h>

#include <array>
#include <numeric>

#include "reference/lanes.hpp"
#include "reference/machine.hpp"
#include "reference/reductions.hpp"

namespace benchjit::reference {
namespace {

template <class Lane>
Lane one_lane(LaneProblem problem, Lane a, Lane b = 0, Lane c = 0) {
  Lane result{};
  compute_lanes(problem, {&a, &b, &c}, &result);
  return result;
}

TEST(Lanes, MinAndMaxGiveBOnNanOrEquality) {
  for (const LaneOperation operation : {LaneOperation::min, LaneOperation::max}) {
    EXPECT_EQ(one_lane<float>({operation, Type::f32, 1}, NAN, 2), 2);
    EXPECT_TRUE(std::isnan(one_lane<float>({operation, Type::f32, 1}, 2, NAN)));
    EXPECT_TRUE(std::signbit(one_lane<float>({operation, Type::f32, 1}, 0.0F, -0.0F)));
  }
}

TEST(Lanes, FmaRoundsOnceOnlyWhenFused) {
  const float near_one = 1 + 0x1p-12F;
  EXPECT_EQ(one_lane<float>({LaneOperation::fma, Type::f32, 1, 0, true}, near_one, near_one, -1), 0x1p-11F + 0x1p-24F);
  EXPECT_EQ(one_lane<float>({LaneOperation::fma, Type::f32, 1, 0, false}, near_one, near_one, -1), 0x1p-11F);
}

TEST(Lanes, SignednessDecidesShiftsAndComparisons) {
  EXPECT_EQ(one_lane<int>({LaneOperation::shr, Type::s32, 1, 31}, -8), -1);
  EXPECT_EQ(one_lane<int>({LaneOperation::shr, Type::u32, 1, 31}, -8), 1);
  EXPECT_EQ(one_lane<std::int64_t>({LaneOperation::cmp_lt, Type::s64, 1}, -1, 1), -1);
  EXPECT_EQ(one_lane<std::int64_t>({LaneOperation::cmp_lt, Type::u64, 1}, -1, 1), 0);
  EXPECT_EQ(one_lane<int>({LaneOperation::bit_andn, Type::s32, 1}, 0b0011, 0b0101), 0b0100);
}

TEST(Lanes, ReduceAddPairsTheFarthestLanesFirst) {
  const std::array<float, 4> a{0x1p30F, 1, -0x1p30F, 2};
  std::array<float, 4> sums{};
  compute_lanes({LaneOperation::reduce_add, Type::f32, 4}, {a.data()}, sums.data());
  EXPECT_THAT(sums, testing::Each(3));
}

constexpr Register vector_of(int index, int bytes) { return {RegisterKind::vector, index, bytes}; }

Machine numbered_machine_after(const Program& program) {
  MachineState state{};
  std::iota(state.begin(), state.end(), 1);
  Machine machine({16, 32, 0}, state);
  machine.run(program);
  return machine;
}

std::vector<Machine::Word> words_of_ymm(const Machine& machine, std::size_t index) {
  return {&machine.word(8 * index), &machine.word(8 * index + 4)};
}

TEST(Machine, ANarrowPopZeroesTheLanesAboveIt) {
  const std::vector saved{vector_of(0, 16), vector_of(1, 32)};
  const Machine machine =
      numbered_machine_after({{Action::push, saved}, {Action::overwrite, saved, 0xff}, {Action::pop, saved}});
  EXPECT_THAT(words_of_ymm(machine, 0), testing::ElementsAre(1, 2, 0, 0));
  EXPECT_THAT(words_of_ymm(machine, 1), testing::ElementsAre(9, 10, 11, 12));
}

TEST(Machine, ACallKeepsWhatIsLiveAndWhatItsAbiPromises) {
  const Machine machine = numbered_machine_after({{Action::call, {vector_of(1, 32)}, 0, Abi::win64}});
  EXPECT_THAT(words_of_ymm(machine, 0), testing::Each(std::nullopt));
  EXPECT_THAT(words_of_ymm(machine, 1), testing::ElementsAre(9, 10, 11, 12));
  EXPECT_THAT(words_of_ymm(machine, 6), testing::ElementsAre(49, 50, std::nullopt, std::nullopt));
}

TEST(Reductions, WholeNumbersMustSumExactlyAndOthersNearly) {
  const std::array<float, 3> whole{1, 2, 4};
  EXPECT_FALSE(sum_of(Type::f32, whole.data(), 3, Type::f32).accepts(Number::rounded(Type::f32, 7.0000005)));
  const std::array<float, 3> fractions{0.1F, 0.2F, 0.4F};
  const Reduction sum = sum_of(Type::f32, fractions.data(), 3, Type::f32);
  EXPECT_TRUE(sum.accepts(Number::rounded(Type::f32, 0.7000001)));
  EXPECT_FALSE(sum.accepts(Number::rounded(Type::f32, 0.70001)));
}

TEST(Reductions, TheMaximumOfNothingIsTheLowestValue) {
  EXPECT_EQ(maximum_of(Type::s8, nullptr, 0, Type::f32).value.value(), -INFINITY);
  EXPECT_EQ(maximum_of(Type::s32, nullptr, 0, Type::s32).value.value(), -0x1p31);
  const std::array<int, 2> elements{-1, 5};
  EXPECT_EQ(maximum_of(Type::s32, elements.data(), 2, Type::s32).value.bits, 5);
  EXPECT_EQ(maximum_of(Type::u32, elements.data(), 2, Type::u32).value.bits, 0xffffffff);
}

}  // namespace
}  // namespace benchjit::reference
