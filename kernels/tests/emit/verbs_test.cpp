// What the --simd and --tail drivers don't reach: aliasing with a third operand, operands on the stack, and misuse.
#include <array>
#include <cstring>
#include <numeric>

#include "benchjit/emit/group.hpp"
#include "benchjit/emit/memory.hpp"
#include "running.hpp"

namespace benchjit::emit {
namespace {

// Places 0 to 2 are registers, and the rest are misaligned on the stack.
constexpr std::size_t register_places = 3;
constexpr std::size_t places = 5;
using Ternary = std::function<void(const Vec& dst, const Vec& a, const Source& b, const Source& c)>;

// With no register free. `dst` is place 0, and no other register may change.
template <class Lane>
void expect_right_at(Isa isa, DataType type, std::array<std::size_t, 3> at, const std::array<Lane, places>& values,
                     const Ternary& verb, Lane expected) {
  std::array<std::array<Lane, 64 / sizeof(Lane)>, places> data{};
  for (std::size_t place = 0; place < places; ++place) data[place].fill(values[place]);
  auto wanted = data;
  std::fill_n(wanted[0].begin(), native_width(isa, type), expected);
  run(isa, data.data(), [&](Generator& g, const Gpr& pointer) {
    const StackArea area(g.stack(), 64 * (places + 1));
    const VecShape shape = g.widest(type);
    std::vector<Source> operands;
    for (std::size_t place = 0; place < places; ++place) {
      const Vec value = load(g, shape, pointer + 64 * place, shape.lanes());
      const Xbyak::RegExp slot = area.at(static_cast<int>(64 * place + 4));
      store(slot, value, shape.lanes());
      operands.push_back(place < register_places ? Source(value) : Source(g.ptr[slot]));
    }
    const auto others = take_every_register(g);
    verb(*operands[0].vec(), *operands[at[0]].vec(), operands[at[1]], operands[at[2]]);
    for (std::size_t place = 0; place < register_places; ++place) {
      store(pointer + 64 * place, *operands[place].vec(), shape.lanes());
    }
  });
  EXPECT_EQ(data, wanted) << "a, b and c at " << at[0] << at[1] << at[2];
}

template <class Lane, class Formula>
void expect_right_everywhere(DataType type, const std::array<Lane, places>& values, const Ternary& verb,
                             Formula formula) {
  on_each_isa([&](Isa isa) {
    for (std::size_t choice = 0; choice < register_places * places * places; ++choice) {
      const std::array at{choice / places / places, choice / places % places, choice % places};
      expect_right_at<Lane>(isa, type, at, values, verb, formula(values[at[0]], values[at[1]], values[at[2]]));
    }
  });
}

TEST(Verbs, MulAddIsRightForEveryPlaceOfItsOperands) {
  const Ternary verb = [](const Vec& dst, const Vec& a, const Source& b, const Source& c) { mul_add(dst, a, b, c); };
  const auto formula = [](auto a, auto b, auto c) { return a * b + c; };
  expect_right_everywhere<float>(DataType::f32, {2, 3, 5, 7, 11}, verb, formula);
  expect_right_everywhere<std::uint64_t>(DataType::u64, {0x1'0000'0003, ~0ULL, 0x7'8000'0000, 1ULL << 63, 11}, verb,
                                         formula);
}

TEST(Verbs, SelectIsRightForEveryPlaceOfItsOperands) {
  const Ternary verb = [](const Vec& dst, const Vec& a, const Source& b, const Source& c) {
    select_by_bits(dst, c, a, b);
  };
  const auto formula = [](int a, int b, int c) { return c != 0 ? a : b; };
  expect_right_everywhere<int>(DataType::s32, {0, -1, 0, -1, 0}, verb, formula);
  expect_right_everywhere<int>(DataType::s32, {-1, 0, 0, 0, -1}, verb, formula);
}

TEST(Verbs, EmulationsFindOperandsOnTheStackWhileTheyBorrow) {
  const std::array<std::uint64_t, places> values{1ULL << 63, 5, 1ULL << 31, ~0ULL, 7};
  expect_right_everywhere<std::uint64_t>(
      DataType::u64, values, [](const Vec& dst, const Vec& a, const Source& b, const Source&) { min(dst, a, b); },
      [](auto a, auto b, auto) { return std::min(a, b); });
  expect_right_everywhere<std::uint64_t>(
      DataType::u64, values,
      [](const Vec& dst, const Vec& a, const Source& b, const Source&) { compare(Comparison::not_less, dst, a, b); },
      [](auto a, auto b, auto) { return a >= b ? ~std::uint64_t{0} : 0; });
}

TEST(Verbs, ArithmeticShiftOfSixtyFourBitsIsRightForEveryCount) {
  on_each_isa([](Isa isa) {
    for (int bits = 0; bits < 64; ++bits) {
      const std::array<std::int64_t, 2> before{-0x1234'5678'9abc'def1, 0x7edc'ba98'7654'3210};
      auto lanes = before;
      run(isa, lanes.data(), [&](Generator& g, const Gpr& data) {
        store(data, shift_right(load(g, {DataType::s64, 16}, data, 2), bits), 2);
      });
      EXPECT_THAT(lanes, testing::ElementsAre(before[0] >> bits, before[1] >> bits));
    }
  });
}

TEST(Verbs, RefuseWhatMeansNothing) {
  const auto vec = [](Generator& g, DataType type) { return g.vec(g.widest(type)); };
  expect_refusal(Isa::avx2, "s32 lanes", [&](Generator& g) { div(vec(g, DataType::s32), vec(g, DataType::s32)); });
  expect_refusal(Isa::avx2, "u32 lanes", [&](Generator& g) { abs(vec(g, DataType::u32)); });
  expect_refusal(Isa::avx2, "shifted by 32", [&](Generator& g) { shift_left(vec(g, DataType::u32), 32); });
  expect_refusal(Isa::avx2, "9 of 8 lanes", [&](Generator& g) { store(g.rax, vec(g, DataType::f32), 9); });
  expect_refusal(Isa::avx2, "12 lanes", [](Generator& g) { Group(g, {DataType::f32, 12}); });
  expect_refusal(Isa::avx2, "one width", [](Generator& g) {
    add(Group(g, {DataType::f32, 8}), Group(g, {DataType::f32, 16}));
  });
}

TEST(Group, IsMadeOfWholeRegisters) {
  EXPECT_EQ(registers_for(Isa::avx512_core, {DataType::s64, 16}), 2);
  EXPECT_EQ(registers_for(Isa::avx2, {DataType::s64, 16}), 4);
  EXPECT_EQ(registers_for(Isa::sse41, {DataType::s64, 16}), 8);
  EXPECT_EQ(registers_for(Isa::avx512_core, {DataType::f32, 1}), 1);
}

TEST(Group, APartialLoadLeavesNeutralLanesInEveryRegister) {
  on_each_isa([](Isa isa) {
    for (int count = 1; count <= 16; ++count) {
      std::array<int, 16> lanes{};
      std::iota(lanes.rbegin(), lanes.rend(), 1);
      run(isa, lanes.data(), [&](Generator& g, const Gpr& data) {
        const Group values(g, {DataType::s32, 16});
        load(values, data, count, neutral_bits(Binary::min, DataType::s32));
        reduce(Binary::min, values, values);
        store(data, neg(values), 1);
      });
      EXPECT_EQ(lanes[0], count - 17);
      EXPECT_EQ(lanes[1], 15);
    }
  });
}

TEST(Tails, NeedMoreThanTheMaskWhereAnElementIsSmallerThanItsGranule) {
  for (const int bytes : {1, 2, 4, 8}) {
    const TailStrategy with_vex = bytes < 4 ? TailStrategy::pieces : TailStrategy::hardware_mask;
    EXPECT_EQ(tail_strategy(Isa::sse41, bytes), TailStrategy::pieces);
    EXPECT_EQ(tail_strategy(Isa::avx, bytes), with_vex);
    EXPECT_EQ(tail_strategy(Isa::avx2, bytes), with_vex);
    EXPECT_EQ(tail_strategy(Isa::avx512_core, bytes), TailStrategy::hardware_mask);
  }
}

// Loads and stores `count` lanes on the stack, with no register free.
void expect_partial_moves(Isa isa, DataType type, int count) {
  std::array<std::array<std::uint8_t, 64>, 2> data{};
  std::iota(data[0].begin(), data[0].end(), 1);
  const std::ptrdiff_t live = std::ptrdiff_t{count} * bytes_of(type);
  auto wanted = data;
  std::fill(wanted[0].begin() + live, wanted[0].begin() + vector_bytes(isa, type), 0xee);
  std::copy_n(data[0].begin(), live, wanted[1].begin());
  run(isa, data.data(), [&](Generator& g, const Gpr& pointer) {
    const StackArea area(g.stack(), 128);
    const Vec value = g.vec(g.widest(type));
    const auto others = take_every_register(g);
    const auto move_whole = [&](const Xbyak::RegExp& to, const Xbyak::RegExp& from) {
      load(value, from, value.lanes());
      store(to, value, value.lanes());
    };
    move_whole(area.at(64), pointer + 64);
    move_whole(area.at(0), pointer);
    load(value, area.at(0), count, 0xeeee'eeee'eeee'eeee);
    store(area.at(64), value, count);
    store(pointer, value, value.lanes());
    move_whole(pointer + 64, area.at(64));
  });
  EXPECT_EQ(data, wanted) << count << " of " << name(type);
}

TEST(Tails, MoveOnlyLiveLanesAndFillTheDeadOnes) {
  on_each_isa([](Isa isa) {
    for (const DataType type : {DataType::u8, DataType::bf16, DataType::f32, DataType::s64}) {
      for (int count = 0; count <= native_width(isa, type); ++count) expect_partial_moves(isa, type, count);
    }
  });
}

}  // namespace
}  // namespace benchjit::emit
