#include "engine/plan/plan.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "ops/computations.hpp"
#include "problems.hpp"

namespace benchjit::engine {
namespace {

Machine server(int threads = 1) { return {Isa::avx512_core, threads, {32 << 10, 1 << 20, 32 << 20}, true}; }

const Binding& total_of(const Plan& plan) { return *plan.stages.front().routines.back().arithmetic->first(Use::total); }

Plan planned(Direction direction, const Dims& src, const Dims& weights, std::string_view src_tag,
             std::string_view weights_tag, int threads = 1) {
  const PreluDesc desc{direction, tensor(src, src_tag), tensor(weights, weights_tag)};
  return make_plan(ops::computation_of(desc, Isa::avx512_core), server(threads));
}

Plan forward(const Dims& src, const Dims& weights, std::string_view tag, int threads = 1) {
  return planned(Direction::forward, src, weights, tag, tag, threads);
}

Plan backward(const Dims& src, const Dims& weights, std::string_view tag, int threads = 1) {
  return planned(Direction::backward, src, weights, tag, tag, threads);
}

TEST(Plan, NamesTheClassicBroadcastKinds) {
  EXPECT_EQ(forward({2, 32, 9, 9}, {2, 32, 9, 9}, "abx").name, "jit:full:flat");
  EXPECT_EQ(forward({2, 32, 9, 9}, {1, 32, 1, 1}, "abx").name, "jit:per_oc_n_c_spatial:rows");
  EXPECT_EQ(forward({2, 32, 9, 9}, {1, 32, 1, 1}, "axb").name, "jit:per_oc_n_spatial_c:resident");
  EXPECT_EQ(forward({2, 32, 9, 9}, {1, 32, 1, 1}, "aBx16b").name, "jit:per_oc_blocked:resident");
  EXPECT_EQ(forward({2, 32, 9, 9}, {1, 1, 1, 1}, "abx").name, "jit:shared:flat");
  EXPECT_EQ(forward({2, 32, 9, 9}, {2, 1, 9, 9}, "abx").name, "jit:general:pattern");
}

TEST(Plan, AnImageIsOneRunOfRows) {
  const Plan plan = forward({4, 8, 7, 7}, {1, 8, 1, 1}, "abx");
  ASSERT_EQ(plan.stages.size(), 1);
  ASSERT_EQ(plan.stages[0].routines.size(), 1);
  const Routine& routine = plan.stages[0].routines[0];
  EXPECT_THAT(routine.walk.loops, testing::ElementsAre(Loop{4, {8 * 49L, 0}}));
  EXPECT_EQ(routine.walk.length, 8 * 49);
  EXPECT_EQ(std::get<Rows>(routine.work).row_length, 49);
}

TEST(Plan, BroadcastIsAStrideOfZero) {
  const Plan plan = forward({3, 32, 50}, {1, 32, 1}, "aBx16b");
  EXPECT_THAT(plan.stages[0].routines[0].walk.loops, testing::ElementsAre(Loop{2, {800, 16}}, Loop{3, {1600, 0}}));
}

TEST(Plan, WeightsAreRepackedOnlyIfTheirOffsetsDiffer) {
  EXPECT_EQ(planned(Direction::forward, {2, 19, 50}, {1, 19, 1}, "aBx16b", "abx").scratch_bytes, 0);
  EXPECT_EQ(planned(Direction::forward, {2, 32, 50}, {1, 32, 50}, "axb", "abx").scratch_bytes, 32 * 50 * 4);
}

TEST(Plan, OddChannelsAreRepeatedToWholeVectors) {
  const Plan plan = forward({1, 131, 640}, {1, 131, 1}, "axb");
  EXPECT_EQ(plan.stages.back().routines.front().walk.length, 131 * 16);
}

TEST(Plan, FullWeightsNeedNoSums) {
  const Plan plan = backward({8, 32, 50}, {8, 32, 50}, "abx");
  EXPECT_EQ(plan.name, "jit:full:flat");
  EXPECT_EQ(plan.scratch_bytes, 0);
  EXPECT_EQ(backward({8, 3, 50}, {8, 3, 50}, "aBx8b").stages.size(), 1);
  EXPECT_EQ(backward({8, 32, 50000}, {8, 32, 50000}, "abx").name, "jit:full:flat+stream");
}

TEST(Plan, ASumThatIsVisitedOnceIsStoredAtOnce) {
  EXPECT_EQ(total_of(backward({8, 32, 4}, {8, 32, 1}, "abx")).totalling.tally, Tally::assign);
}

TEST(Plan, ThreadsConvertWeightsAheadOnlyForManyUses) {
  const auto stages = [](std::int64_t rows, int threads) {
    const PreluDesc desc{Direction::forward, tensor({rows, 8192}, "ab"), tensor({1, 8192}, "ab", DataType::bf16)};
    return make_plan(ops::computation_of(desc, Isa::avx512_core), server(threads)).stages.size();
  };
  EXPECT_EQ(stages(24, 1), 2);
  EXPECT_EQ(stages(24, 2), 1);
  EXPECT_EQ(stages(100, 2), 2);
}

TEST(Plan, LongSumsAreCompensated) {
  EXPECT_EQ(total_of(backward({1, 8, 1000}, {1, 8, 1}, "abx")).totalling.tally, Tally::combine);
  EXPECT_EQ(total_of(backward({1, 8, 1000000}, {1, 8, 1}, "abx")).totalling.tally, Tally::compensated);
}

TEST(Plan, SmallProblemsTakeOneThread) {
  EXPECT_EQ(forward({1, 32, 36}, {1, 32, 1}, "abx", 8).stages.back().shares.size(), 1);
  EXPECT_EQ(forward({1, 32, 360000}, {1, 32, 1}, "abx", 8).stages.back().shares.size(), 8);
}

TEST(Plan, ATableOfBytesCountsAsLessWorkThanItsFormula) {
  const auto shares = [](DataType type) {
    const EltwiseDesc desc{Direction::forward, {EltwiseAlgorithm::gelu_erf}, tensor({30000}, "a", type)};
    return make_plan(ops::computation_of(desc), server(2)).stages.back().shares.size();
  };
  EXPECT_EQ(shares(DataType::f8_e4m3), 1);
  EXPECT_EQ(shares(DataType::bf16), 2);
}

TEST(Plan, OnlyTensorsThatCrowdTheLastCacheAreStreamed) {
  EXPECT_THAT(forward({1, 64, 10000}, {1, 64, 1}, "abx").name, testing::Not(testing::EndsWith("+stream")));
  EXPECT_THAT(forward({32, 64, 10000}, {1, 64, 1}, "abx").name, testing::EndsWith("+stream"));
}

TEST(Plan, ShortRowsAreRepeatedUnderOuterSlotsToo) {
  const Plan plan = backward({2, 4, 1025, 17}, {1, 4, 1, 17}, "abx");
  EXPECT_EQ(plan.stages[1].routines[1].walk.length, 17 * 16);
}

TEST(Plan, NarrowCpusDontWalkRowsSideBySideIfTheyArePagesApart) {
  const auto abreast = [](std::int64_t columns, bool has_wide_cpu) {
    const PreluDesc desc{Direction::forward, tensor({16, columns}, "ab"), tensor({1, columns}, "ab")};
    const Plan plan = make_plan(ops::computation_of(desc, Isa::avx2), {Isa::avx2, 1, server().caches, has_wide_cpu});
    return std::get<Pattern>(plan.stages.back().routines.front().work).abreast.count;
  };
  EXPECT_EQ(abreast(16384, false), 1);
  EXPECT_GT(abreast(16000, false), 1);
  EXPECT_GT(abreast(16384, true), 1);
}

TEST(Plan, AFullInputInAnotherLayoutIsTransposedOnItsWay) {
  const Plan plan = planned(Direction::forward, {2, 32, 50}, {2, 32, 50}, "axb", "abx");
  EXPECT_EQ(plan.name, "jit:full:tiles");
  EXPECT_EQ(plan.scratch_bytes, 0);
}

Plan reorder_plan(const TensorDesc& src, const TensorDesc& dst, const Machine& machine = server()) {
  return make_plan(ops::computation_of(ReorderDesc{src, dst}), machine);
}

TensorDesc strided(const Dims& dims, const Dims& strides) {
  return {dims, DataType::f32, strided_layout(dims, strides)};
}

TEST(Plan, ElementsWithGapsBetweenThemAreGatheredIntoVectors) {
  const TensorDesc dense = tensor({1000}, "a");
  EXPECT_EQ(reorder_plan(strided({1000}, {3}), dense).name, "jit:reorder:gathering");
  for (const TensorDesc& src : {dense, strided({1000}, {3})}) {
    const Plan plan = reorder_plan(src, strided({1000}, {3}));
    EXPECT_EQ(std::get<Gathering>(plan.stages[0].routines[0].work).spacing, 3);
  }
}

TEST(Plan, ElementsThatLieFarApartAreGatheredAVectorAtATime) {
  const auto in_turn = [](std::int64_t stride) {
    const Plan plan = reorder_plan(tensor({1000}, "a"), strided({1000}, {stride}));
    return std::get<Gathering>(plan.stages[0].routines[0].work).elements.size();
  };
  EXPECT_EQ(in_turn(3), 64);
  EXPECT_EQ(in_turn(18), 16);
}

TEST(Plan, BytesAreSpreadOutFromWholeVectors) {
  TensorDesc spread = strided({1000}, {3});
  spread.type = DataType::u8;
  EXPECT_EQ(reorder_plan(tensor({1000}, "a", DataType::u8), spread).name, "jit:reorder:gathering");
}

TEST(Plan, InputsThatShareAnOrderAreNotRepacked) {
  const TensorDesc plain = tensor({2, 3, 64}, "abx");
  const TensorDesc padded = tensor(plain.dims, "aBx16b");
  const std::int64_t unpadded_result = 4L * 2 * 3 * 64;
  const ReorderDesc scaling{plain, padded, {.scales = {{Arg::dst, plain}}}};
  EXPECT_EQ(make_plan(ops::computation_of(scaling), server()).scratch_bytes, unpadded_result);
  const BinaryDesc adding{.src = plain, .src1 = plain, .dst = padded};
  EXPECT_EQ(make_plan(ops::computation_of(adding), server()).scratch_bytes, unpadded_result);
}

TEST(Plan, AResultWithGapsBetweenElementsIsComputedDenselyAndThenSpreadOut) {
  const TensorDesc dense = tensor({1000}, "a");
  const BinaryDesc adding{.src = dense, .src1 = dense, .dst = strided({1000}, {3})};
  const Plan plan = make_plan(ops::computation_of(adding), server());
  EXPECT_TRUE(std::holds_alternative<Gathering>(plan.stages.back().routines[0].work));
}

TEST(Plan, ThreadsRepackTheInputsIfTheResultWouldCrossBetweenCores) {
  const auto stages = [](int threads) {
    const TensorDesc input = tensor({512, 512}, "ba");
    const BinaryDesc adding{.src = input, .src1 = input, .dst = tensor(input.dims, "ab")};
    return make_plan(ops::computation_of(adding), server(threads)).stages.size();
  };
  EXPECT_EQ(stages(1), 2);
  EXPECT_EQ(stages(2), 3);
}

TEST(Plan, ThreadsShareATransposeWhereTheirStripsAreWidest) {
  // Halving the result's outermost dimension would give each thread 128 bytes of every 256 in the input.
  const Plan plan = reorder_plan(tensor({64, 64, 64}, "bca"), tensor({64, 64, 64}, "abc"), server(2));
  const Position halfway = plan.stages[0].shares.at(1).front().origin;
  EXPECT_GE(4 * std::min(halfway.a, halfway.b), max_narrow_strip_bytes);
}

TEST(Plan, TilesWithWholeColumnsStillWriteNeighbouringLinesInTurn) {
  const Plan plan = reorder_plan(tensor({16, 64, 2000}, "abc"), tensor({16, 64, 2000}, "cba"));
  EXPECT_EQ(plan.stages[0].routines[0].walk.loops.front().stride.a, 16);
}

TEST(Plan, AShortSideIsTransposedInOnePassUnlessTheTensorsAreTiny) {
  const auto passes = [](std::int64_t images) {
    return reorder_plan(tensor({images, 24, 16}, "axb"), tensor({images, 24, 16}, "abx")).stages[0].routines.size();
  };
  EXPECT_EQ(passes(2), 2);
  EXPECT_EQ(passes(64), 1);
}

TEST(Plan, ASmallTileThatConvertsIsGatheredInstead) {
  const auto to_bytes = [](const Dims& dims) {
    return reorder_plan(tensor(dims, "axb"), tensor(dims, "abx", DataType::s8)).name;
  };
  EXPECT_EQ(to_bytes({91, 2, 14}), "jit:reorder:gathering");
  EXPECT_EQ(to_bytes({91, 64, 64}), "jit:reorder:tiles");
}

TEST(Plan, ShortRunsAreUnrolled) {
  const Plan plan = reorder_plan(tensor({1, 32, 100}, "aBx8b"), tensor({1, 32, 100}, "aBx16b"));
  EXPECT_EQ(std::get<Straight>(plan.stages[0].routines[0].work).runs.size(), max_unrolled_runs);
}

TEST(Plan, OnlyCopiesInTheSecondCacheUseTheStringInstruction) {
  const auto moves_string = [](std::int64_t size, DataType to, const Machine& machine = server()) {
    return reorder_plan(tensor({size}, "a"), tensor({size}, "a", to), machine).stages[0].routines[0].moves_string;
  };
  EXPECT_TRUE(moves_string(100000, DataType::f32));
  EXPECT_FALSE(moves_string(1000, DataType::f32));
  EXPECT_FALSE(moves_string(1000000, DataType::f32));
  EXPECT_FALSE(moves_string(100000, DataType::s32));
  EXPECT_FALSE(moves_string(100000, DataType::f32, {Isa::avx2, 1, server().caches}));
}

Plan softmax_plan(const Dims& dims, std::string_view tag, int threads = 1) {
  const SoftmaxDesc desc{.axis = 1, .src = tensor(dims, tag), .dst = tensor(dims, tag)};
  return make_plan(ops::computation_of(desc), server(threads));
}

TEST(Plan, AllOfSoftmaxIsOneRoutine) {
  for (const std::string_view tag : {"abx", "axb", "aBx16b"}) {
    const Plan plan = softmax_plan({8, 256, 49}, tag);
    ASSERT_EQ(plan.stages.size(), 1) << tag;
    EXPECT_EQ(plan.stages[0].routines.size(), 1) << tag;
  }
}

TEST(Plan, ShortRowsAndStridedAxesGoAcrossTheLanes) {
  EXPECT_EQ(softmax_plan({1000, 768}, "ab").name, "jit:softmax:along");
  EXPECT_EQ(softmax_plan({1000, 5}, "ab").name, "jit:softmax:across");
  EXPECT_EQ(softmax_plan({2, 21, 4096}, "abx").name, "jit:softmax:across");
}

TEST(Plan, LongRowsThatWouldLeaveAVectorPartlyEmptyAreTransposedWithoutOpmasks) {
  const auto name = [](Isa isa, const Dims& dims) {
    const TensorDesc matrix = tensor(dims, "ab");
    const SoftmaxDesc desc{.axis = 0, .src = matrix, .dst = matrix};
    return make_plan(ops::computation_of(desc), {isa, 1, server().caches}).name;
  };
  EXPECT_NE(name(Isa::avx2, {1000, 6}), "jit:softmax:across");
  EXPECT_EQ(name(Isa::avx2, {10, 6}), "jit:softmax:across");
  EXPECT_EQ(name(Isa::avx2, {1000, 8}), "jit:softmax:across");
  EXPECT_EQ(name(Isa::avx512_core, {1000, 12}), "jit:softmax:across");
}

TEST(Plan, ShortFormulasPrefetchOnlyRowsThatComeFromMemory) {
  const auto prefetches = [](std::int64_t rows) {
    const TensorDesc matrix = tensor({rows, 256}, "ab");
    const SoftmaxDesc desc{.direction = Direction::backward, .axis = 1, .src = matrix, .dst = matrix};
    const Plan plan = make_plan(ops::computation_of(desc), server());
    return std::ranges::any_of(std::get<Rowwise>(plan.stages[0].routines[0].work).steps,
                               [](const RowwiseStep& step) { return !step.prefetched.empty(); });
  };
  EXPECT_FALSE(prefetches(1000));
  EXPECT_TRUE(prefetches(30000));
}

TEST(Plan, OneLongRowIsSharedAmongTheThreads) {
  const Plan plan = softmax_plan({1, 200000}, "ab", 2);
  const auto is_shared = [](const Stage& stage) { return stage.shares.size() == 2; };
  EXPECT_GE(std::ranges::count_if(plan.stages, is_shared), 2);
  EXPECT_EQ(softmax_plan({1, 50000}, "ab", 2).name, "jit:softmax:along");
}

TEST(Plan, ThreadsDontWriteNarrowStripsSideBySide) {
  const auto name = [](std::int64_t columns) {
    const TensorDesc matrix = tensor({2048, columns}, "ab");
    return make_plan(ops::computation_of(SoftmaxDesc{.axis = 0, .src = matrix, .dst = matrix}), server(2)).name;
  };
  EXPECT_NE(name(300), "jit:softmax:across");
  EXPECT_EQ(name(3000), "jit:softmax:across");
}

TEST(Plan, ThreadsAreUsedOnlyIfTheySaveMoreThanHandingOverCosts) {
  const auto shares = [](std::int64_t rows) {
    return backward({rows, 8192}, {1, 8192}, "ab", 2).stages[0].shares.size();
  };
  EXPECT_EQ(shares(8), 1);
  EXPECT_EQ(shares(200), 2);
}

}  // namespace
}  // namespace benchjit::engine
