// The choices that a matmul's speed depends on, and that its values can't show.
#include "matmul/blocking.hpp"

#include <gtest/gtest.h>

#include "matmul/matrices.hpp"

namespace benchjit::matmul {
namespace {

constexpr Isa isa_with_vnni = Isa::avx512_core_vnni;

MatmulDesc packed_product(std::int64_t rows, std::int64_t depth, std::int64_t columns, DataType src, DataType weights) {
  MatmulDesc desc{row_major({rows, depth}, src), row_major({depth, columns}, weights),
                  row_major({rows, columns}, DataType::f32)};
  desc.packing = Packing::ahead;
  return desc;
}

int tile_columns_for_one_row(std::int64_t depth, std::int64_t columns) {
  const Method method = choose_method(packed_product(1, depth, columns, DataType::u8, DataType::s8), isa_with_vnni);
  return choose_blocking(method, {1, 1, columns, depth, 4 * columns}, {},
                         {isa_with_vnni, 1, {32 << 10, 1 << 20, 32 << 20}})
      .tile_columns;
}

TEST(MatmulChoices, LongPanelsFromBeyondL2AreReadInOneStream) {
  EXPECT_EQ(tile_columns_for_one_row(4096, 4096), 16);
  EXPECT_GT(tile_columns_for_one_row(4096, 128), 16);
  EXPECT_GT(tile_columns_for_one_row(32, 65536), 16);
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
