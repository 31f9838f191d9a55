// Verbs on lanes that --simd doesn't have: bytes, and integers as wide as the floats. And the loop.
#include <array>
#include <numeric>

#include "benchjit/emit/byte_table.hpp"
#include "benchjit/emit/loops.hpp"
#include "benchjit/emit/memory.hpp"
#include "benchjit/emit/tables.hpp"
#include "running.hpp"

namespace benchjit::emit {
namespace {

using LaneVerb = std::function<void(const Vec& dst, const Vec& a, const Vec& b)>;

// In the widest register, with `dst` as `b` and no register free.
template <class Lane, class Formula>
void expect_in_each_lane(DataType type, const LaneVerb& verb, Formula formula) {
  on_each_isa([&](Isa isa) {
    const VecShape shape{type, info(isa).vector_bytes};
    const Code code = generate(isa, [&](Generator& g, const Gpr& data) {
      const Vec a = load(g, shape, data, shape.lanes());
      const Vec b = load(g, shape, data + 64, shape.lanes());
      const auto others = take_every_register(g);
      verb(b, a, b);
      store(data + 64, b, shape.lanes());
    });
    const auto lanes = static_cast<std::size_t>(shape.lanes());
    for (std::uint64_t first = 0; first < 256; first += lanes) {
      std::array<std::array<Lane, 64 / sizeof(Lane)>, 2> data{};
      for (std::size_t lane = 0; lane < data[0].size(); ++lane) {
        data[0][lane] = static_cast<Lane>((first + lane) * 0x9e37'79b9'7f4a'7c15);
        data[1][lane] = static_cast<Lane>((first + lane + 3) * 0xc2b2'ae3d'27d4'eb4f);
      }
      const auto given = data;
      code.entry()(data.data());
      for (std::size_t lane = 0; lane < lanes; ++lane) {
        ASSERT_EQ(data[1][lane], static_cast<Lane>(formula(given[0][lane], given[1][lane]))) << name(type);
      }
    }
  });
}

template <class Lane>
void expect_integer_verbs(DataType type) {
  using Bits = std::make_unsigned_t<Lane>;
  expect_in_each_lane<Lane>(type, add, [](Lane a, Lane b) { return Bits(a) + Bits(b); });
  expect_in_each_lane<Lane>(type, sub, [](Lane a, Lane b) { return Bits(a) - Bits(b); });
  expect_in_each_lane<Lane>(type, min, [](Lane a, Lane b) { return std::min(a, b); });
  expect_in_each_lane<Lane>(type, max, [](Lane a, Lane b) { return std::max(a, b); });
  expect_in_each_lane<Lane>(
      type, [](const Vec& dst, const Vec& a, const Vec&) { neg(dst, a); }, [](Lane a, Lane) { return 0 - Bits(a); });
  expect_in_each_lane<Lane>(
      type, [](const Vec& dst, const Vec& a, const Vec& b) { compare(Comparison::greater_equal, dst, a, b); },
      [](Lane a, Lane b) { return a >= b ? -1 : 0; });
  if constexpr (std::is_signed_v<Lane>) {
    expect_in_each_lane<Lane>(
        type, [](const Vec& dst, const Vec& a, const Vec&) { abs(dst, a); },
        [](Lane a, Lane) { return a < 0 ? 0 - Bits(a) : Bits(a); });
  }
  if constexpr (sizeof(Lane) >= 4) {
    expect_in_each_lane<Lane>(type, mul, [](Lane a, Lane b) { return Bits(a) * Bits(b); });
    expect_in_each_lane<Lane>(
        type, [](const Vec& dst, const Vec& a, const Vec&) { shift_right(dst, a, 5); },
        [](Lane a, Lane) { return a >> 5; });
  } else {
    const auto saturated = [](int value) {
      return std::clamp<int>(value, std::numeric_limits<Lane>::min(), std::numeric_limits<Lane>::max());
    };
    expect_in_each_lane<Lane>(type, add_saturated, [&](int a, int b) { return saturated(a + b); });
    expect_in_each_lane<Lane>(type, sub_saturated, [&](int a, int b) { return saturated(a - b); });
  }
}

TEST(Verbs, AreRightOnIntegersInTheWidestRegister) {
  expect_integer_verbs<std::int8_t>(DataType::s8);
  expect_integer_verbs<std::uint8_t>(DataType::u8);
  expect_integer_verbs<std::int32_t>(DataType::s32);
  expect_integer_verbs<std::uint32_t>(DataType::u32);
  expect_integer_verbs<std::int64_t>(DataType::s64);
  expect_integer_verbs<std::uint64_t>(DataType::u64);
}

TEST(Tables, EveryByteFindsItsEntry) {
  struct Data {
    std::array<std::uint8_t, 256> entries;
    std::array<std::uint8_t, 256> bytes;
  };
  on_each_isa([](Isa isa) {
    for (const ByteDomain domain : {ByteDomain::all, ByteDomain::negative}) {
      Data data{};
      for (std::size_t index = 0; index < 256; ++index) {
        data.entries[index] = static_cast<std::uint8_t>(index * index * index / 7 + 11 * index);
        data.bytes[index] = static_cast<std::uint8_t>(37 * index);
      }
      run(isa, &data, [&](Generator& g, const Gpr& at) {
        const ByteTable table(g, domain, [&] { return at + offsetof(Data, entries); });
        const VecShape shape = g.widest(DataType::u8);
        for (std::size_t first = offsetof(Data, bytes); first < sizeof data;
             first += static_cast<std::size_t>(shape.bytes)) {
          store(at + first, table.look_up(load(g, shape, at + first, shape.bytes)), shape.bytes);
        }
      });
      const auto first_entry = static_cast<std::size_t>(256 - entry_count(domain));
      for (std::size_t index = 0; index < 256; ++index) {
        const std::size_t byte = 37 * index % 256;
        ASSERT_EQ(data.bytes[index], byte < first_entry ? byte : data.entries[byte - first_entry]) << byte;
      }
    }
  });
}

TEST(Tables, SmallOnesRepeat) {
  for (const std::size_t size : {4U, 8U, 16U}) {
    std::vector<float> table(size);
    std::iota(table.begin(), table.end(), 1.F);
    expect_in_each_lane<std::uint32_t>(
        DataType::u32, [&](const Vec& dst, const Vec& a, const Vec&) { look_up(dst, a, table); },
        [&](std::uint32_t a, std::uint32_t) { return std::bit_cast<std::uint32_t>(table[a % size]); });
  }
}

TEST(Loops, VisitEachElementOnceWhateverTheCount) {
  struct Counted {
    std::int64_t count;
    std::array<float, 64> values;
  };
  on_each_isa([](Isa isa) {
    const Code code = generate(isa, [](Generator& g, const Gpr& data) {
      const Gpr count = g.gpr();
      const VecShape shape = g.widest(DataType::f32);
      g.mov(count, g.ptr[data]);
      for_each_vector(g, count, shape.lanes(), [&](const Gpr& index, int lanes) {
        const Vec value = load(g, shape, data + index * 4 + 8, lanes);
        store(data + index * 4 + 8, add(value, splat(value, 1)), lanes);
      });
    });
    for (std::int64_t count = 0; count < 50; ++count) {
      Counted data{count, {}};
      Counted wanted = data;
      std::fill_n(wanted.values.begin(), count, 1.F);
      code.entry()(&data);
      EXPECT_EQ(data.values, wanted.values);
    }
  });
}

}  // namespace
}  // namespace benchjit::emit
