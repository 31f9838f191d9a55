#include "prelu/plan/plan.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "problems.hpp"

namespace benchjit::prelu {
namespace {

Plan planned(Direction direction, const Dims& src, const Dims& weights, std::string_view src_tag,
             std::string_view weights_tag, int threads = 1) {
  return make_plan({direction, tensor(src, src_tag), tensor(weights, weights_tag)},
                   {Isa::avx512_core, threads, {32 << 10, 1 << 20, 32 << 20}});
}

Plan forward(const Dims& src, const Dims& weights, std::string_view tag, int threads = 1) {
  return planned(Direction::forward, src, weights, tag, tag, threads);
}

Plan backward(const Dims& src, const Dims& weights, std::string_view tag, int threads = 1) {
  return planned(Direction::backward, src, weights, tag, tag, threads);
}

TEST(Plan, NamesTheClassicBroadcastKinds) {
  EXPECT_EQ(forward({2, 32, 9, 9}, {2, 32, 9, 9}, "abx").name, "jit:full:pattern");
  EXPECT_EQ(forward({2, 32, 9, 9}, {1, 32, 1, 1}, "abx").name, "jit:per_oc_n_c_spatial:rows");
  EXPECT_EQ(forward({2, 32, 9, 9}, {1, 32, 1, 1}, "axb").name, "jit:per_oc_n_spatial_c:resident");
  EXPECT_EQ(forward({2, 32, 9, 9}, {1, 32, 1, 1}, "aBx16b").name, "jit:per_oc_blocked:resident");
  EXPECT_EQ(forward({2, 32, 9, 9}, {1, 1, 1, 1}, "abx").name, "jit:shared:rows");
  EXPECT_EQ(forward({2, 32, 9, 9}, {2, 1, 9, 9}, "abx").name, "jit:general:pattern");
}

TEST(Plan, ABatchOfImagesIsOneRunOfRows) {
  const Plan plan = forward({4, 8, 7, 7}, {1, 8, 1, 1}, "abx");
  ASSERT_EQ(plan.stages.size(), 1);
  ASSERT_EQ(plan.stages[0].routines.size(), 1);
  const Routine& routine = plan.stages[0].routines[0];
  EXPECT_TRUE(routine.sweep.loops.empty());
  EXPECT_EQ(routine.sweep.length, 4 * 8 * 49);
  EXPECT_EQ(std::get<Rows>(routine.work).row_length, 49);
  EXPECT_EQ(std::get<Rows>(routine.work).cycle, 8);
}

TEST(Plan, BroadcastIsAStrideOfZero) {
  const Plan plan = forward({3, 32, 50}, {1, 32, 1}, "aBx16b");
  EXPECT_THAT(plan.stages[0].routines[0].sweep.loops, testing::ElementsAre(Loop{2, {800, 16}}, Loop{3, {1600, 0}}));
}

TEST(Plan, WeightsAreRepackedOnlyIfTheirOffsetsDiffer) {
  EXPECT_EQ(planned(Direction::forward, {2, 19, 50}, {1, 19, 1}, "aBx16b", "abx").scratch_bytes, 0);
  EXPECT_EQ(planned(Direction::forward, {2, 32, 50}, {2, 32, 50}, "axb", "abx").scratch_bytes, 2 * 32 * 50 * 4);
}

TEST(Plan, OddChannelsAreRepeatedToWholeVectors) {
  const Plan plan = forward({1, 131, 640}, {1, 131, 1}, "axb");
  EXPECT_EQ(plan.stages.back().routines.front().sweep.length, 131 * 16);
}

TEST(Plan, FullWeightsNeedNoSums) {
  const Plan plan = backward({8, 32, 50}, {8, 32, 50}, "abx");
  EXPECT_EQ(plan.arithmetic.sums.view.buffer, Buffer::diff_weights);
  EXPECT_EQ(plan.scratch_bytes, 0);
}

TEST(Plan, LongSumsAreCompensated) {
  EXPECT_EQ(backward({1, 8, 1000}, {1, 8, 1}, "abx").arithmetic.sums.summation, Summation::add);
  EXPECT_EQ(backward({1, 8, 1000000}, {1, 8, 1}, "abx").arithmetic.sums.summation, Summation::compensated);
}

TEST(Plan, SmallProblemsTakeOneThread) {
  EXPECT_EQ(forward({1, 32, 36}, {1, 32, 1}, "abx", 8).stages.back().shares, 1);
  EXPECT_EQ(forward({1, 32, 360000}, {1, 32, 1}, "abx", 8).stages.back().shares, 8);
}

TEST(Plan, OnlyTensorsThatCrowdTheLastCacheAreStreamed) {
  EXPECT_FALSE(forward({1, 64, 10000}, {1, 64, 1}, "abx").arithmetic.streams);
  EXPECT_TRUE(forward({32, 64, 10000}, {1, 64, 1}, "abx").arithmetic.streams);
}

}  // namespace
}  // namespace benchjit::prelu
