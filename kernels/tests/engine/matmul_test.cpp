// Matmul as a program calls it. The driver's tests check values, types and memory safety in depth.
#include "benchjit/matmul.hpp"

#include <gmock/gmock.h>

#include <cstring>
#include <vector>

#include "benchjit/cpu.hpp"

namespace benchjit {
namespace {

TensorDesc matrix(std::int64_t rows, std::int64_t columns, DataType type, const char* tag = "ab") {
  return {{rows, columns}, type, layout_from_tag(tag, 2)};
}

// 4-bit weights with a scale for each 32. Each block of a source's row has 127 in it, so quantizing changes nothing.
class QuantizedProduct {
 public:
  static constexpr std::size_t depth = 96;
  static constexpr std::size_t columns = 37;

  QuantizedProduct() {
    for (std::size_t i = 0; i < nibbles_.size(); ++i) nibbles_[i] = static_cast<std::uint8_t>(i * 73 + i / 5);
    for (std::size_t i = 0; i < scales_.size(); ++i) scales_[i] = static_cast<float>(1 + i % 3);
  }

  static MatmulDesc desc(std::int64_t rows) {
    MatmulDesc desc{matrix(rows, depth, DataType::f32), matrix(depth, columns, DataType::s4, "ba"),
                    matrix(rows, columns, DataType::f32)};
    desc.attributes.scales = {{Arg::weights, matrix(depth / 32, columns, DataType::f32)}};
    desc.packing = Packing::ahead;
    desc.dynamic_quant = 32;
    return desc;
  }

  std::vector<std::byte> packed_by(const Matmul& matmul) const {
    std::vector<std::byte> packed(matmul.packed_bytes());
    matmul.pack({{Arg::weights, nibbles_.data()}, {scales_of(Arg::weights), scales_.data()}}, packed.data());
    return packed;
  }

  void expect_right(const Matmul& matmul, std::size_t rows, const std::byte* packed) const {
    std::vector<float> src(rows * depth);
    for (std::size_t i = 0; i < src.size(); ++i) src[i] = i % 32 == 5 ? 127 : static_cast<float>(i * 7 % 101) - 50;
    std::vector<float> expected(rows * columns);
    for (std::size_t i = 0; i < expected.size(); ++i) {
      for (std::size_t k = 0; k < depth; ++k) {
        const int nibble = nibbles_[(i % columns * depth + k) / 2] >> (k % 2 * 4) & 15;
        expected[i] += src[i / columns * depth + k] * static_cast<float>((nibble ^ 8) - 8) *
                       scales_[k / 32 * columns + i % columns];
      }
    }
    std::vector<float> dst(expected.size());
    matmul({{Arg::src, src.data()},
            {Arg::packed_weights, packed},
            {scales_of(Arg::weights), scales_.data()},
            {Arg::dst, dst.data()}});
    EXPECT_EQ(dst, expected);
  }

 private:
  std::vector<std::uint8_t> nibbles_ = std::vector<std::uint8_t>(depth * columns / 2);
  std::vector<float> scales_ = std::vector<float>(depth / 32 * columns);
};

TEST(Matmul, OnePackedCopyServesAnyNumberOfRowsFromAnyAddress) {
  const QuantizedProduct product;
  for (const IsaInfo& row : isa_table) {
    if (!host_supports(row.isa)) continue;
    SCOPED_TRACE(row.name);
    const std::vector<std::byte> packed = product.packed_by(Matmul(QuantizedProduct::desc(1), {.isa = row.isa}));
    std::vector<std::byte> moved(packed.size() + 1);
    std::memcpy(moved.data() + 1, packed.data(), packed.size());
    for (const std::int64_t rows : {1, 3, 8, 31}) {
      product.expect_right(Matmul(QuantizedProduct::desc(rows), {.isa = row.isa}), static_cast<std::size_t>(rows),
                           moved.data() + 1);
    }
  }
}

// Packs the weights for one row, and uses them for more.
void expect_packed_copy_serves_more_rows(std::size_t depth, std::size_t columns, const char* src_tag, Isa isa) {
  const auto size = [](std::size_t count) { return static_cast<std::int64_t>(count); };
  const auto matmul_of = [&](std::size_t rows) {
    MatmulDesc desc{matrix(size(rows), size(depth), DataType::f32, src_tag),
                    matrix(size(depth), size(columns), DataType::f32),
                    matrix(size(rows), size(columns), DataType::f32)};
    desc.packing = Packing::ahead;
    return Matmul(desc, {.isa = isa});
  };
  // After the swap, the tiles read the source as weights that aren't packed.
  EXPECT_THAT(matmul_of(300).impl(), testing::AnyOf(testing::EndsWith(":direct"), testing::EndsWith(":repack")));
  std::vector<float> weights(depth * columns);
  for (std::size_t i = 0; i < weights.size(); ++i) weights[i] = static_cast<float>(i * 5 % 13) - 6;
  std::vector<std::byte> packed(matmul_of(1).packed_bytes());
  matmul_of(1).pack({{Arg::weights, weights.data()}}, packed.data());
  for (const std::size_t rows : {1U, 5U, 300U}) {
    std::vector<float> src(rows * depth);
    std::vector<float> expected(rows * columns);
    for (std::size_t i = 0; i < src.size(); ++i) {
      src[i] = static_cast<float>(i * 7 % 101);
      const std::size_t row = src_tag[0] == 'a' ? i / depth : i % rows;
      const std::size_t k = src_tag[0] == 'a' ? i % depth : i / rows;
      for (std::size_t column = 0; column < columns; ++column)
        expected[row * columns + column] += src[i] * weights[k * columns + column];
    }
    std::vector<float> dst(expected.size());
    matmul_of(rows)({{Arg::src, src.data()}, {Arg::packed_weights, packed.data()}, {Arg::dst, dst.data()}});
    EXPECT_EQ(dst, expected);
  }
}

TEST(Matmul, OnePackedCopyServesAnyNumberOfRowsEvenIfTheInputsSwapRoles) {
  for (const IsaInfo& row : isa_table) {
    if (!host_supports(row.isa)) continue;
    SCOPED_TRACE(row.name);
    expect_packed_copy_serves_more_rows(3, 1, "ab", row.isa);
    expect_packed_copy_serves_more_rows(101, 2, "ba", row.isa);
  }
}

TEST(Matmul, PackedWeightsKeepTheSumsThatAnyZeroPointOfTheSourceNeeds) {
  constexpr std::int64_t depth = 64;
  constexpr std::int64_t columns = 37;
  std::vector<std::int8_t> weights(depth * columns);
  for (std::size_t i = 0; i < weights.size(); ++i) weights[i] = static_cast<std::int8_t>(i * 73 + i / 5);
  for (const IsaInfo& row : isa_table) {
    if (!host_supports(row.isa)) continue;
    SCOPED_TRACE(row.name);
    const auto matmul_of = [&](std::int64_t rows, bool has_zero_point) {
      MatmulDesc desc{matrix(rows, depth, DataType::s8), matrix(depth, columns, DataType::s8),
                      matrix(rows, columns, DataType::s32)};
      if (has_zero_point) desc.attributes.zero_points = {{Arg::src, matrix(1, 1, DataType::s32)}};
      desc.packing = Packing::ahead;
      return Matmul(desc, {.isa = row.isa});
    };
    std::vector<std::byte> packed(matmul_of(1, true).packed_bytes());
    EXPECT_GE(packed.size(), matmul_of(1, false).packed_bytes() + 4 * columns);
    matmul_of(1, true).pack({{Arg::weights, weights.data()}}, packed.data());
    for (const std::int32_t rows : {1, 50}) {
      const std::int32_t zero_point = -rows;
      const std::vector<std::int8_t> src(static_cast<std::size_t>(rows * depth), 2);
      std::vector<std::int32_t> expected(static_cast<std::size_t>(rows * columns));
      for (std::size_t i = 0; i < expected.size(); ++i) {
        for (std::size_t k = 0; k < depth; ++k) expected[i] += (2 - zero_point) * weights[k * columns + i % columns];
      }
      std::vector<std::int32_t> dst(expected.size());
      matmul_of(rows, true)({{Arg::src, src.data()},
                             {Arg::packed_weights, packed.data()},
                             {zero_points_of(Arg::src), &zero_point},
                             {Arg::dst, dst.data()}});
      EXPECT_EQ(dst, expected);
    }
  }
}

TEST(Matmul, MoreRowsRoundTheSamePackedWeightsForDotsOfBf16) {
  const auto rounding = [](std::int64_t rows) {
    MatmulDesc desc = QuantizedProduct::desc(rows);
    desc.dynamic_quant = 0;
    desc.may_round_to_bf16 = true;
    return Matmul(desc, {.isa = Isa::avx512_core_bf16});
  };
  EXPECT_EQ(rounding(1).impl(), "jit:matmul:f32:packed");
  EXPECT_EQ(rounding(31).impl(), "jit:matmul:bf16:packed");
  if (!host_supports(Isa::avx512_core_bf16)) return;
  const QuantizedProduct product;
  product.expect_right(rounding(31), 31, product.packed_by(rounding(1)).data());
}

TEST(Matmul, RefusesWhatItDoesNotDefineAndSaysWhy) {
  const auto expect_refused = [](const char* cause, const auto& change) {
    MatmulDesc desc = QuantizedProduct::desc(2);
    change(desc);
    EXPECT_THAT([&] { Matmul{desc}; }, testing::ThrowsMessage<std::invalid_argument>(testing::HasSubstr(cause)));
  };
  expect_refused("K must match: 95 isn't 96", [](MatmulDesc& desc) { desc.src.dims[1] = 95; });
  expect_refused("dst must be 2x37", [](MatmulDesc& desc) { desc.dst.dims[0] = 3; });
  expect_refused("groups must divide 96x37", [](MatmulDesc& desc) { desc.attributes.scales[0].values.dims[0] = 5; });
  expect_refused("blocks of 64 must divide K", [](MatmulDesc& desc) { desc.dynamic_quant = 64; });
  expect_refused("src is s4", [](MatmulDesc& desc) { desc.src.type = DataType::s4; });
}

TEST(Matmul, NeedsThePackedWeightsOnlyWhereTheyArePackedAhead) {
  MatmulDesc desc{matrix(1, 1, DataType::f32), matrix(1, 1, DataType::f32), matrix(1, 1, DataType::f32)};
  const float three = 3;
  float dst = 0;
  const Matmul unpacked(desc);
  unpacked({{Arg::src, &three}, {Arg::weights, &three}, {Arg::dst, &dst}});
  EXPECT_EQ(dst, 9);
  EXPECT_EQ(unpacked.packed_bytes(), 0);
  EXPECT_THROW(unpacked.pack({{Arg::weights, &three}}, &dst), std::invalid_argument);
  desc.packing = Packing::ahead;
  EXPECT_THAT(
      [&] {
        Matmul{desc}({{Arg::src, &three}, {Arg::weights, &three}, {Arg::dst, &dst}});
      },
      testing::ThrowsMessage<std::invalid_argument>(testing::HasSubstr("without packed_weights")));
}

}  // namespace
}  // namespace benchjit
