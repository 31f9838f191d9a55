// The choices that a matmul's speed depends on, and that its values can't show.
#include "matmul/blocking.hpp"

#include <gtest/gtest.h>

#include "matmul/matrices.hpp"

namespace benchjit::matmul {
namespace {

constexpr Isa isa_with_vnni = Isa::avx512_core_vnni;
constexpr Caches caches{32 << 10, 1 << 20, 32 << 20};

MatmulDesc packed_product(std::int64_t rows, std::int64_t depth, std::int64_t columns, DataType src, DataType weights) {
  MatmulDesc desc{row_major({rows, depth}, src), row_major({depth, columns}, weights),
                  row_major({rows, columns}, DataType::f32)};
  desc.packing = Packing::ahead;
  return desc;
}

int tile_columns_for_one_row(std::int64_t depth, std::int64_t columns) {
  const Method method = choose_method(packed_product(1, depth, columns, DataType::u8, DataType::s8), isa_with_vnni);
  return choose_blocking(method, {1, 1, columns, depth, 4 * columns}, {}, {isa_with_vnni, 1, caches}).tile_columns;
}

TEST(MatmulChoices, LongPanelsFromBeyondL2AreReadInOneStream) {
  EXPECT_EQ(tile_columns_for_one_row(4096, 4096), 16);
  EXPECT_GT(tile_columns_for_one_row(4096, 128), 16);
  EXPECT_GT(tile_columns_for_one_row(32, 65536), 16);
}

Blocking blocking_of(const Sizes& sizes, int threads = 1) {
  const MatmulDesc desc = packed_product(sizes.rows, sizes.depth, sizes.columns, DataType::f32, DataType::f32);
  return choose_blocking(choose_method(desc, isa_with_vnni), sizes, {}, {isa_with_vnni, threads, caches});
}

TEST(MatmulChoices, ALargeSourceUnderFewColumnsIsPrefetchedAndReadOnce) {
  EXPECT_TRUE(blocking_of({1, 4000, 8, 4096, 32}).prefetches_source);
  EXPECT_FALSE(blocking_of({1, 100, 8, 4096, 32}).prefetches_source);
  const Blocking wider = blocking_of({1, 4000, 13, 4096, 52});
  EXPECT_GE(wider.columns, 13);
  EXPECT_LT(4 * wider.rows * wider.depth, caches.l2);
}

TEST(MatmulChoices, NarrowVectorsPrefetchASourceFromMemoryWhateverTheTile) {
  const auto prefetches = [](std::int64_t rows, Isa isa) {
    const Method method = choose_method(packed_product(rows, 250, 1, DataType::f32, DataType::f32), isa);
    return choose_blocking(method, {1, rows, 1, 250, 4}, {}, {isa, 1, caches}).prefetches_source;
  };
  EXPECT_TRUE(prefetches(100000, Isa::avx2));
  EXPECT_FALSE(prefetches(10000, Isa::avx2));
  EXPECT_FALSE(prefetches(100000, isa_with_vnni));
}

TEST(MatmulChoices, ALargeDstIsPrefetchedOnlyIfKIsShort) {
  EXPECT_TRUE(blocking_of({1, 4000, 4000, 16, 16000}).prefetches_dst);
  EXPECT_FALSE(blocking_of({1, 4000, 4000, 512, 16000}).prefetches_dst);
  EXPECT_FALSE(blocking_of({1, 400, 400, 16, 1600}).prefetches_dst);
}

TEST(MatmulChoices, ManyShallowTilesRunInOneCall) {
  EXPECT_TRUE(blocking_of({1, 4000, 64, 8, 256}).repeats_tiles);
  EXPECT_FALSE(blocking_of({1, 4000, 64, 512, 256}).repeats_tiles);
  EXPECT_FALSE(blocking_of({1, 8, 64, 8, 256}).repeats_tiles);
}

// For f32 weights that are read as they are given, with rows `pitch` elements apart.
Blocking unpacked_blocking(Isa isa, std::int64_t rows, std::int64_t depth, std::int64_t columns, std::int64_t pitch) {
  MatmulDesc desc = packed_product(rows, depth, columns, DataType::f32, DataType::f32);
  desc.packing = Packing::in_each_call;
  const Sizes sizes{1, rows, columns, depth, 4 * columns, SourceFeed::whole, 4 * pitch};
  return choose_blocking(choose_method(desc, isa), sizes, {}, {isa, 1, caches});
}

TEST(MatmulChoices, SmallWeightsAreKeptIfTheirRowsCrowdAFewSets) {
  EXPECT_TRUE(unpacked_blocking(isa_with_vnni, 400, 12, 1024, 1024).keeps_weights);
  EXPECT_TRUE(unpacked_blocking(isa_with_vnni, 400, 12, 1000, 1024).keeps_weights);
  EXPECT_FALSE(unpacked_blocking(isa_with_vnni, 400, 12, 1024, 1040).keeps_weights);
}

TEST(MatmulChoices, SmallWeightsAreKeptIfTheEndsOfTheirRowsAreSlowToLoad) {
  EXPECT_TRUE(unpacked_blocking(Isa::avx2, 80, 100, 11, 11).keeps_weights);
  EXPECT_FALSE(unpacked_blocking(Isa::avx2, 80, 100, 12, 12).keeps_weights);
  EXPECT_FALSE(unpacked_blocking(isa_with_vnni, 80, 100, 11, 11).keeps_weights);
}

TEST(MatmulChoices, AFewWideTilesShareLargeWeightsWithoutACopy) {
  EXPECT_FALSE(unpacked_blocking(isa_with_vnni, 16, 1000, 1000, 1000).keeps_weights);
  EXPECT_TRUE(unpacked_blocking(isa_with_vnni, 160, 1000, 1000, 1000).keeps_weights);
  EXPECT_TRUE(unpacked_blocking(isa_with_vnni, 16, 1000, 1024, 1024).keeps_weights);
  EXPECT_TRUE(unpacked_blocking(Isa::avx2, 16, 1000, 1000, 1000).keeps_weights);
}

TEST(MatmulChoices, AFewRowsReadWideWeightsOnlyOnce) {
  for (std::int64_t rows = 1; rows < 100; ++rows)
    EXPECT_GE(unpacked_blocking(isa_with_vnni, rows, 256, 48000, 48000).rows, rows);
}

TEST(MatmulChoices, ShorterRowsOfWeightsAreReadInDeeperBlocks) {
  const auto depth = [](std::int64_t columns) { return unpacked_blocking(Isa::avx2, 1, 2048, columns, columns).depth; };
  EXPECT_GT(depth(100), depth(250));
}

TEST(MatmulChoices, LoneTilesPrefetchOnlyLongRowsOfWeightsFromBeyondL2) {
  const auto prefetches = [](std::int64_t depth, std::int64_t columns) {
    return unpacked_blocking(isa_with_vnni, 10, depth, columns, columns).lone_tiles_prefetch;
  };
  EXPECT_TRUE(prefetches(4096, 1000));
  EXPECT_FALSE(prefetches(4096, 200));
  EXPECT_FALSE(prefetches(100, 1000));
}

TEST(MatmulChoices, ALoneRowReadsAWholeShortRowOfWeightsInOneTile) {
  EXPECT_EQ(unpacked_blocking(Isa::avx2, 1, 8192, 64, 64).tile_columns, 64);
}

TEST(MatmulChoices, NearlyAVectorOfColumnsIsTransposedOnlyForManyRows) {
  const auto lanes = [](std::int64_t rows, std::int64_t columns) {
    MatmulDesc desc = packed_product(rows, 8192, columns, DataType::f32, DataType::f32);
    desc.packing = Packing::in_each_call;
    return choose_method(desc, isa_with_vnni).lanes;
  };
  EXPECT_EQ(lanes(6, 12), Lanes::columns);
  EXPECT_EQ(lanes(6, 6), Lanes::depth);
  EXPECT_EQ(lanes(60, 12), Lanes::depth);
}

TEST(MatmulChoices, ATransposedSourceSwapsOnlyIfDstIsSmallerOrNarrow) {
  const auto swaps = [](std::int64_t depth, std::int64_t columns) {
    const MatmulDesc desc{column_major({4096, depth}, DataType::f32), row_major({depth, columns}, DataType::f32),
                          row_major({4096, columns}, DataType::f32)};
    return is_better_transposed(desc, isa_with_vnni);
  };
  EXPECT_FALSE(swaps(32, 32));
  EXPECT_TRUE(swaps(512, 32));
  EXPECT_TRUE(swaps(4, 8));
  EXPECT_FALSE(swaps(4, 17));
}

TEST(MatmulChoices, ManyShortColumnsBecomeTheSourceUnlessTheyWouldBeWidened) {
  const auto swaps = [](std::int64_t rows, std::int64_t depth, std::int64_t columns, Isa isa) {
    const MatmulDesc desc{row_major({rows, depth}, DataType::u8), column_major({depth, columns}, DataType::s8),
                          row_major({rows, columns}, DataType::f32)};
    return is_better_transposed(desc, isa);
  };
  EXPECT_TRUE(swaps(1, 128, 4096, isa_with_vnni));
  EXPECT_FALSE(swaps(8, 128, 4096, isa_with_vnni));
  EXPECT_FALSE(swaps(1, 4096, 4096, isa_with_vnni));
  EXPECT_FALSE(swaps(4096, 128, 1, isa_with_vnni));
  EXPECT_FALSE(swaps(1, 128, 4096, Isa::avx2));
  EXPECT_TRUE(swaps(4096, 128, 1, Isa::avx2));
}

TEST(MatmulChoices, TwoThreadsGetNearlyTheSameColumns) {
  for (const std::int64_t columns : {784, 1000, 1152, 2048, 3000}) {
    const Blocking blocking = blocking_of({1, 197, columns, 128, 4 * columns}, 2);
    const std::int64_t blocks = (columns + blocking.columns - 1) / blocking.columns;
    EXPECT_LT(100 * ((blocks + 1) / 2 * blocking.columns), 56 * columns) << columns;
  }
}

TEST(MatmulChoices, ThreadsDivideTheRowsOfASourceThatIsCopiedByBlock) {
  const Blocking blocking = blocking_of({1, 30, 128, 8192, 512, SourceFeed::transposed_by_block}, 2);
  EXPECT_GE(blocking.columns, 128);
  EXPECT_LT(blocking.rows, 30);
}

TEST(MatmulChoices, LongColumnsStartOnCacheLinesInDifferentSets) {
  const auto pitch = [](std::int64_t depth) {
    return strides_of(in_aligned_columns({depth, 8}, DataType::f32)).back();
  };
  EXPECT_EQ(pitch(10), 10);
  EXPECT_EQ(pitch(1001), 1008);
  EXPECT_EQ(pitch(1024), 1040);
}

TEST(MatmulChoices, ATallSourceIsFlippedInPlaceOfAFewColumns) {
  const auto flipped = [](std::int64_t rows, std::int64_t columns) {
    return choose_method(packed_product(rows, 64, columns, DataType::s8, DataType::s8), isa_with_vnni).flipped;
  };
  EXPECT_EQ(flipped(4096, 32), Arg::src);
  EXPECT_EQ(flipped(1, 32), Arg::weights);
  EXPECT_EQ(flipped(4096, 1024), Arg::weights);
}

TEST(MatmulChoices, OnlyAFewColumnsAreDequantizedFirstWhateverTheRows) {
  for (const std::int64_t rows : {1, 500}) {
    for (const std::int64_t columns : {3, 12}) {
      MatmulDesc desc = packed_product(rows, 1024, columns, DataType::f32, DataType::u4);
      desc.attributes.scales = {{Arg::weights, row_major({32, columns}, DataType::f32)}};
      EXPECT_EQ(choose_method(desc, isa_with_vnni).dequantizes_weights, columns == 3);
    }
  }
}

}  // namespace
}  // namespace benchjit::matmul
