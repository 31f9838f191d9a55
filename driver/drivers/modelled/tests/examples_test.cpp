// The code of docs/toolkit.md.
#include <gmock/gmock.h>

#include <array>

#include "driver/drivers/modelled/tests/running.hpp"
#include "toolkit_examples.hpp"

namespace benchjit::driver {
namespace {

TEST(ToolkitPage, TheKernelPassesItsDriverOnEveryIsa) {
  for (const Isa isa : isas_here()) {
    for (const std::string_view count : {"1", "16", "103"}) {
      Result result;
      distance_entry().create()->expand(count, [&](auto problem) { result = result_of(std::move(problem), isa); });
      EXPECT_EQ(result.status, Status::passed) << name(isa) << ' ' << count << ' ' << result.reason;
      EXPECT_EQ(result.impl, "loop");
    }
  }
}

TEST(ToolkitPage, TheKernelServesOtherTypes) {
  for (const Isa isa : isas_here()) {
    std::array<std::int64_t, 3> a{1, -5, std::int64_t{1} << 40};
    std::array<std::int64_t, 3> b{4, -9, 0};
    std::array<std::int64_t, 4> dst{-1, -1, -1, -1};
    const std::array addresses{a.data(), b.data(), dst.data()};
    generate_distance(isa, DataType::s64, 3).entry()(addresses.data());
    EXPECT_THAT(dst, testing::ElementsAre(3, 4, std::int64_t{1} << 40, -1));
  }
}

TEST(ToolkitPage, OneSourceServesEveryWidth) {
  for (const Isa isa : isas_here()) {
    for (const int width : {1, 8, 16, emit::native_width(isa, DataType::f64)}) {
      std::array<double, 17> lanes{};
      lanes.fill(-1);
      generate_countdown(isa, {DataType::f64, width}).entry()(lanes.data());
      for (int lane = 0; lane <= width; ++lane) EXPECT_EQ(lanes[static_cast<std::size_t>(lane)], width - 1 - lane);
    }
  }
}

TEST(ToolkitPage, TheBellServesAnyCount) {
  for (const Isa isa : isas_here()) {
    std::vector<float> values(46, 2);
    const std::array arguments{reinterpret_cast<std::uintptr_t>(values.data()), values.size() - 1};
    generate_bell(isa).entry()(arguments.data());
    EXPECT_EQ(values.back(), 2);
    values.pop_back();
    EXPECT_THAT(values, testing::Each(testing::FloatEq(0.135335283F)));
  }
}

TEST(ToolkitPage, TheCallUpdatesItsInteger) {
  std::int64_t value = 14;
  generate_update(*host_isa(), [](std::int64_t number) { return 3 * number; }).entry()(&value);
  EXPECT_EQ(value, 42);
}

}  // namespace
}  // namespace benchjit::driver
