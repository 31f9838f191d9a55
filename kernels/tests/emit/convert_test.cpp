// Conversions beside the reference's, for every number of parts.
#include "benchjit/emit/convert.hpp"

#include <random>

#include "benchjit/emit/memory.hpp"
#include "driver/harness/reference_types.hpp"
#include "running.hpp"

namespace benchjit::emit {
namespace {

using driver::to_reference;
using reference::Number;

constexpr std::array stored_types{DataType::f32,     DataType::bf16, DataType::f16, DataType::f8_e5m2,
                                  DataType::f8_e4m3, DataType::s32,  DataType::s8,  DataType::u8};

// Ties of every type, their neighbours on both sides, special values, and random bits.
std::vector<double> hard_values() {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  std::vector<double> values{0, infinity, std::bit_cast<double>(~0ULL), 0x1p31, 0x1p31 - 0.5, 464, 464.1, 61440, 65520};
  for (const int binade :
       {-150, -134, -133, -127, -126, -25, -24, -17, -15, -14, -10, -9, -7, -1, 0, 6, 7, 8, 15, 127}) {
    for (const double step : {0x1p-4, 0x1p-8, 0x1p-11}) {
      for (const double steps : {0., 1., 2., 3., 6., 1 / step - 1}) {
        for (const double nudge : {0., 0x1p-12, -0x1p-12, 0x1p-23, -0x1p-23, 0x1p-52, -0x1p-52}) {
          values.push_back(std::ldexp(1 + steps * step + nudge, binade));
        }
      }
    }
  }
  std::mt19937 random(1);
  while (values.size() % 512 != 0) values.push_back(std::bit_cast<float>(static_cast<std::uint32_t>(random())));
  for (std::size_t index = 0, count = values.size(); index < count; ++index) values.push_back(-values[index]);
  std::ranges::shuffle(values, random);
  return values;
}

std::size_t whole_steps(std::size_t count, int step) { return count - count % static_cast<std::size_t>(step); }

struct Arrays {
  const void* from;
  void* to;
};

// Converts `count` elements, `lanes` at a time.
void convert(Isa isa, const void* from, DataType from_type, void* to, DataType to_type, std::size_t count, int lanes,
             const std::function<Vec(Generator&, const Gpr& from)>& converted) {
  const Code code = generate(isa, [&](Generator& g, const Gpr& arrays) {
    const Gpr source = g.gpr();
    g.mov(source, g.ptr[arrays]);
    g.mov(arrays, g.ptr[arrays + 8]);
    store(arrays, converted(g, source), lanes);
  });
  const auto step = static_cast<std::size_t>(lanes);
  const auto at = [](auto* bytes, DataType type, std::size_t index) {
    return bytes + index * bytes_of(to_reference(type));
  };
  for (std::size_t index = 0; index + step <= count; index += step) {
    const Arrays arrays{at(static_cast<const char*>(from), from_type, index),
                        at(static_cast<char*>(to), to_type, index)};
    code.entry()(&arrays);
  }
}

void expect_same(DataType from_type, const void* from, DataType to_type, const void* to, std::size_t count) {
  for (std::size_t index = 0; index < count; ++index) {
    const double value = Number::load(to_reference(from_type), from, index).value();
    const Number expected = Number::rounded(to_reference(to_type), value);
    const Number got = Number::load(to_reference(to_type), to, index);
    if (got.bits == expected.bits || (got.is_nan() && expected.is_nan())) continue;
    FAIL() << std::hexfloat << value << " from " << name(from_type) << " became " << got.value() << " in "
           << name(to_type);
  }
}

void expect_narrowing(Isa isa, VecShape shape, int parts, DataType stored, const std::vector<std::uint64_t>& lanes,
                      Values values) {
  SCOPED_TRACE(testing::Message() << parts << " parts of " << shape.bytes << " bytes");
  const int step = parts * shape.lanes();
  const std::size_t count = whole_steps(lanes.size(), step);
  std::vector<std::uint32_t> results(count);
  convert(isa, lanes.data(), shape.type, results.data(), stored, count, step, [&](Generator& g, const Gpr& from) {
    std::vector<Vec> loaded;
    for (std::size_t offset = 0; static_cast<int>(loaded.size()) < parts;
         offset += static_cast<std::size_t>(shape.bytes)) {
      loaded.push_back(load(g, shape, from + offset, shape.lanes()));
    }
    return narrow(std::move(loaded), stored, values);
  });
  expect_same(shape.type, lanes.data(), stored, results.data(), count);
}

void expect_narrowing_everywhere(DataType computed, DataType stored, const std::vector<std::uint64_t>& lanes,
                                 Values values) {
  on_each_isa([&](Isa isa) {
    for (int bytes = 16; bytes <= info(isa).vector_bytes; bytes *= 2) {
      const VecShape shape{computed, bytes};
      for (const int parts : {1, 2, 3, 4, 8}) {
        if (parts * shape.lanes() * bytes_of(stored) <= bytes)
          expect_narrowing(isa, shape, parts, stored, lanes, values);
      }
    }
  });
}

std::vector<std::uint64_t> as_lanes(const std::vector<double>& values, DataType computed) {
  std::vector<std::uint64_t> lanes(values.size());
  reference::round_all(values.data(), values.size(), to_reference(computed), lanes.data());
  return lanes;
}

TEST(Conversions, NarrowingRoundsOnceToNearestEven) {
  for (const DataType computed : {DataType::f32, DataType::f64}) {
    std::vector<std::uint64_t> lanes = as_lanes(hard_values(), computed);
    // NaNs whose bits would carry into the sign, or round to infinity.
    if (computed == DataType::f32) lanes[9] = 0x7fffffff'ff800001;
    for (const DataType stored : stored_types) expect_narrowing_everywhere(computed, stored, lanes, Values::any);
  }
}

TEST(Conversions, IntegersRoundOnceToNarrowFloats) {
  std::vector<double> values{-0x1p31, 0x1p31 - 1};
  for (int binade = 0; binade < 31; ++binade) {
    // Ties of bf16 and f16, and their neighbours, which f32 rounds to the tie.
    for (const double tie : {1 + 0x1p-8, 1 + 0x3p-8, 1 + 0x1p-11, 2 - 0x1p-8}) {
      for (const double nudge : {-128, -1, 0, 1, 64, 256})
        values.insert(values.end(), {std::ldexp(tie, binade) + nudge, -std::ldexp(tie, binade) - nudge});
    }
  }
  for (const DataType stored : stored_types)
    expect_narrowing_everywhere(DataType::s32, stored, as_lanes(values, DataType::s32), Values::any);
}

TEST(Conversions, ExactValuesAreNarrowedUnchanged) {
  for (const DataType computed : {DataType::f32, DataType::f64}) {
    for (const DataType stored : stored_types) {
      // An f32 lane can't hold every s32.
      if (computed == DataType::f32 && stored == DataType::s32) continue;
      std::vector<double> values = hard_values();
      for (double& value : values) value = Number::rounded(to_reference(stored), value).value();
      expect_narrowing_everywhere(computed, stored, as_lanes(values, computed), Values::exact);
    }
  }
}

TEST(Conversions, WideningIsExact) {
  // Every 8-bit value, and every exponent of the others.
  std::vector<std::uint16_t> patterns(4096);
  for (std::size_t index = 0; index < patterns.size(); ++index)
    patterns[index] = static_cast<std::uint16_t>(index << 4 | (index % 3 == 0 ? 0 : index % 16));
  on_each_isa([&](Isa isa) {
    for (const DataType stored : stored_types) {
      for (const DataType computed : {DataType::f32, DataType::f64}) {
        for (int bytes = 16; bytes <= info(isa).vector_bytes; bytes *= 2) {
          const VecShape shape{computed, bytes};
          for (const int step : {shape.lanes(), shape.lanes() - 1}) {
            const std::size_t count = whole_steps(2 * patterns.size() / bytes_of(to_reference(stored)), step);
            std::vector<double> results(count);
            convert(isa, patterns.data(), stored, results.data(), computed, count, step,
                    [&](Generator& g, const Gpr& from) { return load_as(g, shape, stored, from, step); });
            expect_same(stored, patterns.data(), computed, results.data(), count);
          }
        }
      }
    }
  });
}

}  // namespace
}  // namespace benchjit::emit
