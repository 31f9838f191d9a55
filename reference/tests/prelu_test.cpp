#include "reference/ops/prelu.hpp"

#include <gtest/gtest.h>

#include <numeric>
#include <random>
#include <vector>

namespace benchjit::reference {
namespace {

TEST(Layout, PlacesElementsAsTheTagSays) {
  const std::vector<std::size_t> order{0, 1, 2};
  const std::vector<Block> blocks{{1, 2}, {0, 3}, {1, 4}};
  const Layout layout({4, 9, 5}, order, blocks);  // ABc2b3a4b
  EXPECT_EQ(layout.size(), 6 * 16 * 5);
  EXPECT_EQ(layout.offset_of({3, 8, 2}), 240 + 120 + 2 * 24);
  EXPECT_EQ(layout.offset_of({2, 7, 0}), 12 + 2 * 4 + 3);
  EXPECT_EQ(layout.index_of(23), (Index{2, 7, 0}));
  EXPECT_TRUE(layout.is_padding(layout.index_of(121)));
  EXPECT_EQ(Layout({2, 3, 4}, std::vector<std::size_t>{0, 2, 1}).offset_of({1, 2, 3}), 12 + 3 * 3 + 2);
}

TEST(Strips, ReachPastTwoToThe32) {
  const std::vector<std::size_t> order{0, 1};
  const Layout src({2, 2147483649}, order);
  const Layout weights({2, 1}, order);
  Strips strips(src, weights);
  strips.seek(strips.count() - 1);
  EXPECT_EQ(strips.start() + strips.size(), 4294967298);
  std::vector<std::int64_t> partners;
  strips.for_each_run([&](const auto& run) { partners.push_back(run.partner); });
  EXPECT_EQ(partners, std::vector<std::int64_t>{1});
}

class RandomProblems {
 public:
  PreluProblem next() {
    Index dims(1 + below(4));
    for (std::int64_t& dim : dims) dim = 1 + static_cast<std::int64_t>(below(below(2) == 0 ? 4 : 40));
    if (below(8) == 0) dims[below(dims.size())] += 2500;
    Index slopes = dims;
    for (std::int64_t& dim : slopes) dim = below(2) == 0 ? 1 : dim;
    PreluProblem problem{Type::f32, Type::f32, layout(dims), layout(slopes)};
    return std::max(problem.src.size(), problem.weights.size()) <= 12000 ? problem : next();
  }

  std::vector<float> values(std::int64_t count) {
    std::vector<float> values(static_cast<std::size_t>(count));
    for (float& value : values) value = static_cast<float>(below(41)) - 20;
    return values;
  }

 private:
  std::size_t below(std::size_t limit) { return engine_() % limit; }

  Layout layout(const Index& dims) {
    std::vector<std::size_t> order(dims.size());
    std::iota(order.begin(), order.end(), 0);
    std::shuffle(order.begin(), order.end(), engine_);
    std::vector<Block> blocks(below(4));
    for (Block& block : blocks) block = {below(dims.size()), 1 + static_cast<std::int64_t>(below(8))};
    return {dims, order, blocks};
  }

  std::mt19937 engine_{1};
};

TEST(Prelu, StripsGiveWhatTheFormulaDoesElementByElement) {
  RandomProblems random;
  for (int round = 0; round < 250; ++round) {
    const PreluProblem problem = random.next();
    const std::vector<float> x = random.values(problem.src.size());
    const std::vector<float> dy = random.values(problem.src.size());
    const std::vector<float> w = random.values(problem.weights.size());
    const std::vector<float> cycle = random.values(7);

    std::vector<float> dx(x.size(), -1);
    std::vector<float> cyclic(x.size(), -1);
    std::vector<Sum> sums(w.size());
    Prelu prelu(problem);
    Strips& strips = prelu.strips();
    for (std::int64_t strip = 0; strip < strips.count(); ++strip) {
      strips.seek(strip);
      prelu.apply({x.data(), w.data(), dy.data()}, &dx[strips.start()]);
      prelu.add_terms({x.data(), w.data(), dy.data()}, sums);
      strips.gather_cyclic(cycle.data(), cycle.size(), &cyclic[strips.start()], sizeof(float));
      strips.repeat_period(&cyclic[strips.start()], sizeof(float));
    }

    std::vector<double> dw(w.size());
    for (std::size_t i = 0; i < x.size(); ++i) {
      const Index index = problem.src.index_of(static_cast<std::int64_t>(i));
      if (problem.src.is_padding(index)) {
        ASSERT_EQ(dx[i], 0) << "round " << round;
        continue;
      }
      const auto slope = static_cast<std::size_t>(problem.weights.broadcast_offset_of(index));
      ASSERT_EQ(dx[i], x[i] > 0 ? dy[i] : w[slope] * dy[i]) << "round " << round;
      ASSERT_EQ(cyclic[i], cycle[slope % cycle.size()]) << "round " << round;
      dw[slope] += x[i] > 0 ? 0 : x[i] * dy[i];
    }
    for (std::size_t slope = 0; slope < w.size(); ++slope) ASSERT_EQ(sums[slope].value(), dw[slope]) << round;
  }
}

template <class Stored>
std::vector<Stored> forward(Type type, const std::vector<Stored>& x, const std::vector<Stored>& w) {
  const Layout layout({static_cast<std::int64_t>(x.size())}, std::vector<std::size_t>{0});
  const PreluProblem problem{type, type, layout, layout};
  Prelu prelu(problem);
  prelu.strips().seek(0);
  std::vector<Stored> y(x.size());
  prelu.apply({x.data(), w.data(), x.data()}, y.data());
  return y;
}

TEST(Prelu, SixtyFourBitTypesKeepEveryBit) {
  constexpr std::int64_t lowest = std::numeric_limits<std::int64_t>::min();
  EXPECT_EQ(forward<std::int64_t>(Type::s64, {lowest, -(1LL << 53) - 1, 5}, {-1, 3, 0}),
            (std::vector<std::int64_t>{lowest, -3 * ((1LL << 53) + 1), 5}));
  EXPECT_EQ(forward<double>(Type::f64, {-1 - 0x1p-52, 0x1p-1074}, {2, NAN}),
            (std::vector<double>{-2 - 0x1p-51, 0x1p-1074}));
}

TEST(Prelu, OnlyABf16ProductBelowTheSmallestNormalIsFlushed) {
  const Layout layout({4}, std::vector<std::size_t>{0});
  const PreluProblem problem{Type::bf16, Type::f32, layout, layout};
  const std::vector<std::uint16_t> x{0x8080, 0x8080, 0x8080, 0x0001};
  const std::vector<float> w{0.5F, 0.9999F, 1, 0.5F};
  Prelu prelu(problem);
  prelu.strips().seek(0);
  std::vector<std::uint16_t> y(x.size());
  prelu.apply({x.data(), w.data(), x.data()}, y.data(), TinyProducts::kept);
  EXPECT_EQ(y, (std::vector<std::uint16_t>{0x8040, 0x8080, 0x8080, 0x0001}));
  prelu.apply({x.data(), w.data(), x.data()}, y.data(), TinyProducts::flushed);
  EXPECT_EQ(y, (std::vector<std::uint16_t>{0x8000, 0x8000, 0x8080, 0x0001}));
}

TEST(Sum, KeepsTermsThatADoubleWouldLose) {
  Sum sum;
  for (const double term : {1e30, 1.0, -1e30}) sum.add(term, std::fabs(term));
  EXPECT_EQ(sum.value(), 1);
  sum.add(INFINITY, 0);
  EXPECT_EQ(sum.value(), INFINITY);
}

}  // namespace
}  // namespace benchjit::reference
