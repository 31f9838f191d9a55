#include "benchjit/emit/dot.hpp"

#include <array>
#include <bit>

#include "benchjit/emit/memory.hpp"
#include "running.hpp"

namespace benchjit::emit {
namespace {

// The last lane's bits after so many dots, with no register free.
std::uint32_t dotted(Isa isa, Dot dot, std::uint32_t a, std::uint32_t b, int times = 1) {
  std::array<std::uint32_t, 18> data{a, b};
  int lanes = 0;
  run(isa, data.data(), [&](Generator& g, const Gpr& at) {
    const VecShape shape = g.widest(sum_type(dot));
    const Vec first = load_broadcast(g, shape, at);
    const Vec second = load_broadcast(g, shape, at + 4);
    const Vec sum = zeros(g, shape);
    const auto others = take_every_register(g);
    for (int time = 0; time < times; ++time) add_dot(dot, sum, first, second);
    if (dot == Dot::small_bytes) join_small_sums(sum);
    store(at + 8, sum, lanes = shape.lanes());
  });
  return data.at(static_cast<std::size_t>(lanes) + 1);
}

TEST(Dot, IntegersDoNotSaturate) {
  on_each_isa([](Isa isa) {
    const auto sum = [&](auto... given) { return static_cast<std::int32_t>(dotted(isa, given...)); };
    EXPECT_EQ(sum(Dot::bytes, 0xffffffffU, 0x80808080U), 4 * 255 * -128);
    EXPECT_EQ(sum(Dot::bytes, 0xffff0281U, 0x7f7ffd05U, 2), 2 * (2 * 255 * 127 - 6 + 129 * 5));
    EXPECT_EQ(sum(Dot::words, 0x7fff8000U, 0x7fff0003U), 32767 * 32767 - 3 * 32768);
    EXPECT_EQ(sum(Dot::small_bytes, 0x0f0f0f0fU, 0x80808080U, max_small_dots), max_small_dots * 4 * 15 * -128);
  });
}

TEST(Dot, Bf16PairsGoWithTheirOwnHalves) {
  on_each_isa([](Isa isa) {
    EXPECT_EQ(std::bit_cast<float>(dotted(isa, Dot::bf16s, 0x4000'3fc0, 0x40a0'c080, 2)), 2 * (2 * 5 + 1.5F * -4));
  });
}

}  // namespace
}  // namespace benchjit::emit
