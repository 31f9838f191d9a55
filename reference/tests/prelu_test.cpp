#include "reference/ops/prelu.hpp"

#include <gtest/gtest.h>

#include <numeric>
#include <random>
#include <vector>

#include "reference/core/totals.hpp"
#include "reference/tests/evaluating.hpp"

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

struct PreluProblem {
  Layout src;
  Layout weights;
};

class RandomProblems {
 public:
  PreluProblem next() {
    Index dims(1 + below(4));
    for (std::int64_t& dim : dims) dim = 1 + static_cast<std::int64_t>(below(below(2) == 0 ? 4 : 40));
    if (below(8) == 0) dims[below(dims.size())] += 2500;
    Index slopes = dims;
    for (std::int64_t& dim : slopes) dim = below(2) == 0 ? 1 : dim;
    PreluProblem problem{layout(dims), layout(slopes)};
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
    std::vector<float> sums(w.size());
    const auto data = [&](std::size_t index) { return Operand{index, Type::f32, problem.src}; };
    const auto slopes = [&](std::size_t index) { return Operand{index, Type::f32, problem.weights}; };
    write_outputs(*prelu_oracle({data(0), slopes(1), data(2), data(3), slopes(4)}),
                  {x.data(), w.data(), dy.data(), dx.data(), sums.data()});
    Strips strips(problem.src, problem.weights);
    for (std::int64_t strip = 0; strip < strips.count(); ++strip) {
      strips.seek(strip);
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
    for (std::size_t slope = 0; slope < w.size(); ++slope) ASSERT_EQ(sums[slope], dw[slope]) << round;
  }
}

template <class Stored, class Slope = Stored>
std::vector<Stored> forward(Type type, const std::vector<Stored>& x, const std::vector<Slope>& w,
                            bool is_flushed = false) {
  const Layout layout = row_major({std::ssize(x)});
  const Operand src{0, type, layout};
  const Operand weights{1, std::is_same_v<Stored, Slope> ? type : Type::f32, layout};
  std::vector<Stored> y(x.size());
  const auto all = allowed_of(*prelu_oracle({src, weights, src, {2, type, layout}}), {x.data(), w.data()});
  for (std::size_t i = 0; i < y.size(); ++i) {
    (is_flushed ? all[i].also_right.value_or(all[i].high) : all[i].low).store(y.data(), i);
  }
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
  const std::vector<std::uint16_t> x{0x8080, 0x8080, 0x8080, 0x0001};
  const std::vector<float> w{0.5F, 0.9999F, 1, 0.5F};
  EXPECT_EQ(forward(Type::bf16, x, w), (std::vector<std::uint16_t>{0x8040, 0x8080, 0x8080, 0x0001}));
  EXPECT_EQ(forward(Type::bf16, x, w, true), (std::vector<std::uint16_t>{0x8000, 0x8000, 0x8080, 0x0001}));
}

TEST(Totals, ACarefulSumKeepsTermsThatADoubleWouldLose) {
  const Layout terms = row_major({3, 2048});
  const Layout columns = row_major({1, 2048});
  Totals totals(columns, Total::careful_sum);
  Walker walker;
  walker.start({}, {});
  Totals::add_up(walker, terms, {&totals}, [&](Walk& walk) {
    Room<double> values;
    values.fill(std::array{1e30, 1.0, -1e30}[static_cast<std::size_t>(walk.strip())]);
    if (walk.strip() == 1) values[1] = infinity;
    totals.take_all(walk, values);
  });
  EXPECT_EQ(totals.values()[0], 1);
  EXPECT_EQ(totals.values()[1], infinity);
}

}  // namespace
}  // namespace benchjit::reference
