// The library under FTZ and DAZ, beside itself in the default mode, which the driver's tests judge.
#include <gtest/gtest.h>
#include <pmmintrin.h>

#include <bit>
#include <cmath>
#include <functional>

#include "benchjit/cpu.hpp"
#include "benchjit/eltwise.hpp"
#include "benchjit/reorder.hpp"
#include "row.hpp"

namespace benchjit {
namespace {

using Floats = std::vector<float>;

// Calls `compute`, which also creates its kernels, in the default mode and then in the flushing one.
void in_both_modes(const std::function<Floats(const Options&)>& compute,
                   const std::function<void(const Floats& usual, const Floats& flushing)>& compare) {
  for (const IsaInfo& isa : isa_table) {
    if (!host_supports(isa.isa)) continue;
    SCOPED_TRACE(isa.name);
    const Options options{isa.isa, 1};
    const Floats usual = compute(options);
    const unsigned mode = _mm_getcsr();
    _mm_setcsr(mode | _MM_FLUSH_ZERO_ON | _MM_DENORMALS_ZERO_ON);
    const Floats flushing = compute(options);
    _mm_setcsr(mode);
    compare(usual, flushing);
  }
}

// Any type fits in as many floats as it has elements.
Floats reordered(const Floats& from, DataType from_type, DataType to_type, const Options& options) {
  Floats to(from.size());
  const Reorder reorder({row(from.size(), from_type), row(from.size(), to_type)}, options);
  reorder({{Arg::src, from.data()}, {Arg::dst, to.data()}});
  return to;
}

void expect_same_bits(const Floats& usual, const Floats& flushing) {
  for (std::size_t index = 0; index < usual.size(); ++index) {
    ASSERT_EQ(std::bit_cast<std::uint32_t>(flushing[index]), std::bit_cast<std::uint32_t>(usual[index])) << index;
  }
}

TEST(Flushing, EveryF16AndF8ConvertsAsUsual) {
  // The words count up, so the bytes too take every value.
  Floats patterns(1 << 16);
  for (std::uint32_t pair = 0; pair < patterns.size() / 2; ++pair) {
    patterns[pair] = std::bit_cast<float>(2 * pair | (2 * pair + 1) << 16);
  }
  constexpr std::array types{DataType::f16, DataType::f8_e5m2, DataType::f8_e4m3};
  for (const DataType type : types) {
    SCOPED_TRACE(name(type));
    in_both_modes([&](const Options& options) { return reordered(patterns, type, DataType::f32, options); },
                  expect_same_bits);
    const Floats values = reordered(patterns, DataType::f16, DataType::f32, {.threads = 1});
    in_both_modes([&](const Options& options) { return reordered(values, DataType::f32, type, options); },
                  expect_same_bits);
  }
}

// Normal numbers of every size, and many more where the functions' tails underflow.
Floats normal_inputs() {
  Floats inputs;
  for (std::uint32_t bits = 0x00800000; bits < 0x7f800000; bits += 300'007)
    inputs.push_back(std::bit_cast<float>(bits));
  for (int step = 1; step < 110 * 64; ++step) inputs.push_back(static_cast<float>(step) / 64);
  for (std::size_t index = inputs.size(); index-- > 0;) inputs.push_back(-inputs[index]);
  return inputs;
}

// A step that is flushed may take 2^-126 from a result, or move it to another piece of a polynomial.
void expect_same_function(const EltwiseFunction& function, Direction direction, const Floats& inputs) {
  SCOPED_TRACE(testing::Message() << "algorithm " << static_cast<int>(function.algorithm) << ", alpha "
                                  << function.alpha << ", beta " << function.beta << ", direction "
                                  << static_cast<int>(direction));
  const Floats ones(inputs.size(), 1);
  const auto compute = [&](const Options& options) {
    Floats results(inputs.size());
    const bool is_forward = direction == Direction::forward;
    const Eltwise eltwise({direction, function, row(inputs.size())}, options);
    eltwise({{Arg::src, inputs.data()},
             {Arg::dst, is_forward ? results.data() : inputs.data()},
             {Arg::diff_dst, ones.data()},
             {Arg::diff_src, results.data()}});
    return results;
  };
  in_both_modes(compute, [&](const Floats& usual, const Floats& flushing) {
    for (std::size_t index = 0; index < inputs.size(); ++index) {
      if (flushing[index] == usual[index] || (std::isnan(flushing[index]) && std::isnan(usual[index]))) continue;
      const double size = std::fabs(usual[index]);
      ASSERT_LE(std::fabs(double{flushing[index]} - usual[index]), 0x1.001p-126 + 0x1p-21 * size)
          << usual[index] << " became " << flushing[index] << " at " << inputs[index];
    }
  });
}

TEST(Flushing, FunctionsOfNormalNumbersLoseNoMoreThanTheSmallestNormal) {
  using enum EltwiseAlgorithm;
  std::vector<EltwiseFunction> functions;
  for (int number = 0; number <= static_cast<int>(tanh_dst); ++number) {
    functions.push_back({static_cast<EltwiseAlgorithm>(number), 1, 2.5F});
  }
  for (const float alpha : {-3e38F, -1e30F, -0.3F, 1.3e-38F, 5.2e-37F, 1e-20F, 100.0F}) {
    for (const EltwiseAlgorithm algorithm : {elu, hardsigmoid, hardswish, linear, relu, soft_relu, swish}) {
      functions.push_back({algorithm, alpha, 0});
    }
    for (const float beta : {-7.3F, -2.0F, 0.3F, 3.0F}) functions.push_back({pow, alpha, beta});
  }
  const Floats inputs = normal_inputs();
  for (const EltwiseFunction& function : functions) {
    expect_same_function(function, Direction::forward, inputs);
    if (function.algorithm != round) expect_same_function(function, Direction::backward, inputs);
  }
}

}  // namespace
}  // namespace benchjit
