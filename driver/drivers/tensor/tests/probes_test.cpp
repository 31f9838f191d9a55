#include "driver/drivers/tensor/probes.hpp"

#include <gmock/gmock.h>

#include <set>

#include "benchjit/reduction.hpp"

namespace benchjit::driver {
namespace {

TensorDesc matrix(std::int64_t rows, std::int64_t length) {
  return {{rows, length}, DataType::f32, layout_from_tag("ab", 2)};
}

Rows rows_of(std::int64_t count, std::int64_t length) { return {matrix(count, length), {count, 1}}; }

std::set<std::int64_t> all_of(const PlacesByCall& calls) {
  std::set<std::int64_t> places;
  for (const std::vector<std::int64_t>& call : calls) places.insert(call.begin(), call.end());
  return places;
}

TEST(Probes, ASearchTriesEveryPlaceOfAShortRow) {
  for (const std::int64_t length : {2, 3, 100, 1025, 4095, 4096}) {
    for (const std::int64_t count : {1, 2, 7, 300, 5000}) {
      const PlacesByCall calls = searching_places(rows_of(count, length), 2);
      EXPECT_EQ(std::ssize(all_of(calls)), length) << count << 'x' << length;
      EXPECT_LE(std::ssize(calls.front()), count);
    }
  }
}

TEST(Probes, EachOfAFewShortRowsGetsEveryPlace) {
  const PlacesByCall calls = searching_places(rows_of(4, 1024), 1);
  for (std::size_t row = 0; row < 4; ++row) {
    std::set<std::int64_t> places;
    for (const std::vector<std::int64_t>& call : calls) places.insert(call[row]);
    EXPECT_EQ(places.size(), 1024);
  }
}

TEST(Probes, ALongRowTakesFewCalls) { EXPECT_LT(searching_places(rows_of(1, 10'000'019), 2).size(), 40); }

TEST(Probes, OurOwnKernelIsTriedWhereItsSharesMeet) {
  constexpr std::int64_t length = 3'000'001;
  const Reduction maximum({ReductionAlgorithm::max, matrix(1, length), matrix(1, 1)}, {Isa::avx2, 3});
  const std::vector<std::int64_t> starts = maximum.share_starts(Arg::src);
  ASSERT_EQ(starts.size(), 2);
  EXPECT_NEAR(static_cast<double>(starts[0]), 1e6, 1000);
  EXPECT_THAT(all_of(telling_places(rows_of(1, length), starts)),
              testing::ElementsAre(0, starts[0] - 1, starts[0], starts[1] - 1, starts[1]));
}

}  // namespace
}  // namespace benchjit::driver
