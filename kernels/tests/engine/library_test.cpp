// The library as a program calls it. The driver's tests check values, types and memory safety in depth.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <fstream>
#include <limits>
#include <string>
#include <thread>
#include <vector>

#include "benchjit/byte_mover.hpp"
#include "benchjit/cpu.hpp"
#include "benchjit/prelu.hpp"
#include "problems.hpp"

namespace benchjit {
namespace {

using Floats = std::vector<float>;
using testing::Each;
using testing::HasSubstr;
using testing::ThrowsMessage;

// Of a tensor filled with `x`, under a gradient filled with `dy`.
template <class Real>
std::vector<Real> slope_gradient(const Prelu& prelu, std::size_t elements, std::size_t slopes, Real x, Real dy) {
  const std::vector<Real> src(elements, x);
  const std::vector<Real> weights(slopes, 1);
  std::vector<Real> gradient(elements, dy);
  std::vector<Real> diff_weights(slopes, 7);
  prelu({.src = src.data(),
         .weights = weights.data(),
         .diff_dst = gradient.data(),
         .diff_src = gradient.data(),
         .diff_weights = diff_weights.data()});
  return diff_weights;
}

TEST(Library, OneKernelRunsFromManyThreadsAtOnce) {
  const Prelu prelu({Direction::backward, tensor({8, 131, 100}, "axb"), tensor({1, 131, 1}, "axb")}, {.threads = 2});
  ASSERT_GT(prelu.scratch_bytes(), 0);
  std::vector<std::jthread> threads;
  for (int thread = 1; thread <= 4; ++thread) {
    threads.emplace_back([&prelu, dy = static_cast<float>(thread)] {
      for (int call = 0; call < 10; ++call) EXPECT_THAT(slope_gradient(prelu, 104800, 131, -1.0F, dy), Each(-800 * dy));
    });
  }
}

TEST(Library, SumsAreTheSameFromRunToRun) {
  const Prelu prelu({Direction::backward, tensor({64, 131, 100}, "axb"), tensor({1, 131, 1}, "axb")}, {.threads = 3});
  const Floats first = slope_gradient(prelu, 838400, 131, -0.3F, 0.7F);
  for (int run = 0; run < 5; ++run) EXPECT_EQ(slope_gradient(prelu, 838400, 131, -0.3F, 0.7F), first);
}

// Equal terms all round the same way, which random data doesn't show.
template <class Real>
void expect_accurate_sums(DataType type, double bound) {
  constexpr std::int64_t elements = 3 << 20;
  for (const IsaInfo& isa : isa_table) {
    if (!host_supports(isa.isa)) continue;
    for (const std::int64_t slopes : {1, 3, 16, 768}) {
      const Prelu prelu(
          {Direction::backward, tensor({elements / slopes, slopes}, "ab", type), tensor({1, slopes}, "ab", type)},
          {isa.isa});
      const auto term = static_cast<Real>(0.1);
      const double sum = static_cast<double>(term) * -static_cast<double>(elements) / static_cast<double>(slopes);
      for (const Real got : slope_gradient<Real>(prelu, elements, static_cast<std::size_t>(slopes), -1, term)) {
        ASSERT_NEAR(got, sum, -sum * bound) << isa.name << ", " << slopes << " slopes";
      }
    }
  }
}

TEST(Library, LongSumsOfEqualTermsStayWithinTheBound) {
  expect_accurate_sums<float>(DataType::f32, 0x1p-16);
  expect_accurate_sums<double>(DataType::f64, 0x1p-45);
}

TEST(Library, ALongSumOfInfinitiesIsInfinite) {
  const float infinity = std::numeric_limits<float>::infinity();
  const Prelu prelu({Direction::backward, tensor({1 << 20}, "a"), tensor({1}, "a")});
  EXPECT_THAT(slope_gradient(prelu, 1 << 20, 1, -1.0F, infinity), Each(-infinity));
}

TEST(Library, MistakesAreExceptionsThatNameTheCause) {
  const PreluDesc good{Direction::forward, tensor({2, 3}, "ab"), tensor({1, 3}, "ab")};
  const auto invalid = [](const char* text) { return ThrowsMessage<std::invalid_argument>(HasSubstr(text)); };
  EXPECT_THAT(
      [&] {
        Prelu({Direction::forward, good.src, tensor({1, 2}, "ab")});
      },
      invalid("dimension 1 is 2, but must be 1 or 3"));
  EXPECT_THAT([&] { Prelu({Direction::forward, good.src, tensor({1, 3}, "ab", DataType::f64)}); }, invalid("f32:f64"));
  EXPECT_THAT(
      [&] {
        Prelu({Direction::forward, tensor({1L << 40, 1L << 40}, "ab"), tensor({1, 1}, "ab")});
      },
      invalid("overflows"));
  EXPECT_THAT([&] { Prelu(good, {.threads = 0}); }, invalid("thread count"));
  const Floats values(6);
  EXPECT_THAT([&] { Prelu{good}({.src = values.data(), .weights = values.data()}); }, invalid("without dst"));
}

TEST(Library, CodeIsExecutableAndNotWritable) {
  const Prelu prelu({Direction::forward, tensor({64}, "a"), tensor({1}, "a")});
  const auto address = reinterpret_cast<std::uintptr_t>(prelu.code().front()->instructions().data());
  std::ifstream maps("/proc/self/maps");
  std::string found;
  for (std::string range, access, rest; maps >> range >> access && std::getline(maps, rest);) {
    EXPECT_THAT(access, testing::Not(HasSubstr("wx"))) << range << rest;
    if (std::stoul(range, nullptr, 16) <= address) found = access;
  }
  EXPECT_EQ(found, "r-xp");
}

TEST(ByteMover, EveryCandidateWritesEveryByteAndNoMore) {
  struct alignas(64) Line {
    std::array<std::uint8_t, 64> bytes;
  };
  for (const std::size_t bytes : {1UL, 63UL, 256UL, 1000UL, 3000001UL}) {
    std::vector<Line> from(bytes / 64 + 2);
    const std::span source(from.front().bytes.data(), from.size() * 64);
    for (std::size_t index = 0; index < source.size(); ++index) {
      source[index] = static_cast<std::uint8_t>(1 + index % 251);
    }
    const std::size_t whole_turns = bytes / 256 * 256;
    const std::array streams{Stream{Access::read, bytes}, Stream{Access::write, bytes}};
    for (const ByteMover& mover : ByteMover::candidates(streams, 2)) {
      std::vector<Line> to(from.size());
      const std::span target(to.front().bytes.data(), source.size());
      std::ranges::fill(target, 0xff);
      mover(std::array<void*, 2>{source.data(), target.data()});
      EXPECT_TRUE(std::ranges::equal(source.first(whole_turns), target.first(whole_turns))) << bytes;
      EXPECT_EQ(std::ranges::count(target.first(bytes), 0xff), 0) << bytes;
      EXPECT_EQ(std::ranges::count(target.subspan(bytes), 0xff), target.size() - bytes) << bytes;
    }
  }
}

// Or the limit of a kernel that widens its elements would be out of its reach.
TEST(ByteMover, WritesNoZerosOfItsOwn) {
  alignas(64) std::array<std::uint8_t, 1024> source;
  source.fill(1);
  const std::array streams{Stream{Access::read, source.size()}, Stream{Access::write, 4 * source.size()}};
  for (const ByteMover& mover : ByteMover::candidates(streams, 1)) {
    alignas(64) std::array<std::uint8_t, 4 * source.size()> target{};
    mover(std::array<void*, 2>{source.data(), target.data()});
    EXPECT_EQ(std::ranges::count(target, 0), 0);
  }
}

}  // namespace
}  // namespace benchjit
