// The verbs that move elements between registers, or to places apart in memory.
#include <numeric>
#include <random>

#include "benchjit/emit/memory.hpp"
#include "benchjit/emit/shuffles.hpp"
#include "running.hpp"

namespace benchjit::emit {
namespace {

TEST(Moves, APermutationOfTwoRegistersNumbersTheSecondAfterTheFirst) {
  std::mt19937 random(1);
  on_each_isa([&](Isa isa) {
    for (int bytes = 16; bytes <= info(isa).vector_bytes; bytes *= 2) {
      const VecShape shape{DataType::f32, bytes};
      std::vector<int> from(static_cast<std::size_t>(shape.lanes()));
      for (int& lane : from) lane = std::uniform_int_distribution(0, 2 * shape.lanes() - 1)(random);
      std::vector<int> numbers(2 * from.size());
      std::iota(numbers.begin(), numbers.end(), 0);
      run(isa, numbers.data(), [&](Generator& g, const Gpr& data) {
        Vec first = load(g, shape, data, shape.lanes());
        Vec second = load(g, shape, data + static_cast<std::size_t>(bytes), shape.lanes());
        store(data, permute(std::move(first), std::move(second), from), shape.lanes());
      });
      numbers.resize(from.size());
      EXPECT_EQ(numbers, from);
    }
  });
}

void expect_spaced(Isa isa, VecShape shape, int count, int spacing) {
  constexpr std::uint8_t untouched = 0xee;
  const int lane_bytes = bytes_of(shape.type);
  std::vector<std::uint8_t> memory(static_cast<std::size_t>(shape.bytes * (1 + spacing)), untouched);
  std::iota(memory.begin(), memory.begin() + shape.bytes, 0);
  std::vector<std::uint8_t> expected = memory;
  for (std::ptrdiff_t lane = 0; lane < count; ++lane) {
    std::copy_n(memory.begin() + lane * lane_bytes, lane_bytes,
                expected.begin() + shape.bytes + lane * spacing * lane_bytes);
  }
  run(isa, memory.data(), [&](Generator& g, const Gpr& data) {
    store_spaced(data + static_cast<std::size_t>(shape.bytes), load(g, shape, data, shape.lanes()), count, spacing);
  });
  EXPECT_EQ(memory, expected) << count << " of " << name(shape.type) << ", " << spacing << " apart";
}

TEST(Moves, ASpacedStoreLeavesItsGapsAlone) {
  on_each_isa([](Isa isa) {
    for (const DataType type : {DataType::u8, DataType::bf16, DataType::f32, DataType::f64}) {
      const VecShape shape{type, vector_bytes(isa, type)};
      for (const int spacing : {2, 3, 7, 8}) {
        for (const int count : {1, shape.lanes() - 1, shape.lanes()}) expect_spaced(isa, shape, count, spacing);
      }
    }
  });
}

TEST(Moves, AnUnmaskedStoreWritesJustItsLanes) {
  on_each_isa([](Isa isa) {
    const VecShape shape{DataType::u8, vector_bytes(isa, DataType::u8)};
    for (int count = 0; count <= shape.lanes(); ++count) {
      std::array<std::uint8_t, 192> memory{};
      std::iota(memory.begin(), memory.end(), 1);
      auto expected = memory;
      std::copy_n(memory.begin(), count, expected.begin() + 96);
      run(isa, memory.data(), [&](Generator& g, const Gpr& data) {
        store_unmasked(data + 96, load(g, shape, data, shape.lanes()), count);
      });
      EXPECT_EQ(memory, expected) << count << " bytes";
    }
  });
}

TEST(Moves, AStringMoveTakesItsOperandsFromAnyRegistersAndKeepsThem) {
  using namespace Xbyak::util;
  std::array<std::uint8_t, 8> memory{1, 2, 3, 4};
  run(Isa::sse41, memory.data(), [](Generator& g, const Gpr& data) {
    // Each operand is in the register that the instruction wants for another.
    g.lea(rcx, ptr[data + 4]);
    g.mov(esi, 3);
    move_string(g, rcx, data, rsi);
    g.mov(ptr[rcx + rsi], sil);
  });
  EXPECT_THAT(memory, testing::ElementsAre(1, 2, 3, 4, 1, 2, 3, 3));
}

}  // namespace
}  // namespace benchjit::emit
