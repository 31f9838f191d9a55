#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <limits>
#include <vector>

#include "benchjit/prelu.hpp"
#include "benchjit/softmax.hpp"
#include "problems.hpp"

namespace benchjit {
namespace {

auto refuses(const char* cause) { return testing::ThrowsMessage<std::invalid_argument>(testing::HasSubstr(cause)); }

TEST(Views, StridesAreKeptOnlyIfTheyLeaveGaps) {
  EXPECT_EQ(strided_layout({2, 3}, {1, 2}), (Layout{{1, 0}, {}}));
  EXPECT_EQ(strided_layout({1, 3}, {99, 1}), (Layout{{0, 1}, {}}));
  EXPECT_EQ(strided_layout({2, 3}, {5, 2}), (Layout{{0, 1}, {}, {5, 2}}));
  EXPECT_EQ(size_in_bytes({{2, 3}, DataType::f32, strided_layout({2, 3}, {5, 2})}), 2 * 5 * 4);
}

TEST(Views, BadStridesAreRefusedWithTheCause) {
  EXPECT_THAT([] { strided_layout({2, 3}, {1}); }, refuses("rank"));
  EXPECT_THAT([] { strided_layout({2, 3}, {-3, 1}); }, refuses("negative"));
  EXPECT_THAT([] { strided_layout({2, 3}, {2, 1}); }, refuses("overlap"));
  EXPECT_THAT([] { strided_layout({3, 2}, {2, 3}); }, refuses("interleave"));
  EXPECT_THAT([] { strided_layout({2, 3}, {std::numeric_limits<std::int64_t>::max(), 1}); }, refuses("overflows"));
  EXPECT_THAT([] { validate(TensorDesc{{2, 4}, DataType::f32, {{0, 1}, {{1, 2}}, {8, 1}}}); }, refuses("blocks"));
  const TensorDesc view{{2, 3}, DataType::f32, strided_layout({2, 3}, {4, 1})};
  EXPECT_THAT([&] { Prelu({Direction::forward, view, tensor({1, 3}, "ab")}); }, refuses("no views"));
}

// The second shape's rows are so long that their powers are computed twice.
TEST(Views, ThreadsShareRowsWithAPitchInPlace) {
  for (const Dims& dims : {Dims{3000, 101}, Dims{3, (1 << 20) + 5}}) {
    const std::int64_t pitch = dims[1] + 7;
    const TensorDesc view{dims, DataType::f32, strided_layout(dims, {pitch, 1})};
    std::vector<float> data(size_in_bytes(view) / sizeof(float), 3);
    Softmax({.axis = 1, .src = view, .dst = view}, {.threads = 3})({{Arg::src, data.data()}, {Arg::dst, data.data()}});
    std::int64_t wrong = 0;
    for (std::int64_t offset = 0; const float value : data) {
      const bool is_gap = offset++ % pitch >= dims[1];
      wrong += (is_gap ? value == 3 : std::fabs(value * static_cast<float>(dims[1]) - 1) < 1e-5F) ? 0 : 1;
    }
    EXPECT_EQ(wrong, 0) << view;
  }
}

}  // namespace
}  // namespace benchjit
