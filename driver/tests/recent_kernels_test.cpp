#include "driver/harness/recent_kernels.hpp"

#include <gtest/gtest.h>

#include "benchjit/eltwise.hpp"

namespace benchjit::driver {
namespace {

TEST(RecentKernels, AKernelIsSharedOnlyIfItsDescriptorAndOptionsAreTheSame) {
  RecentKernels recent;
  const auto code_of = [&](const EltwiseDesc& desc, const Options& options) {
    return recent.generate<Eltwise>(desc, options).code().front();
  };
  const EltwiseDesc desc{.function = {}, .src = {{3, 40}, DataType::f32, {{0, 1}, {}}}};
  const Code* const first = code_of(desc, {Isa::avx2, 1});
  EXPECT_NE(code_of(desc, {Isa::sse41, 1}), first);
  EXPECT_NE(code_of(desc, {Isa::avx2, 2}), first);
  EltwiseDesc with_sum = desc;
  with_sum.attributes.post_ops = {SumPostOp{.scale = 2}};
  const Code* const doubling = code_of(with_sum, {Isa::avx2, 1});
  EXPECT_NE(doubling, first);
  with_sum.attributes.post_ops = {SumPostOp{.scale = 3}};
  EXPECT_NE(code_of(with_sum, {Isa::avx2, 1}), doubling);
  EXPECT_EQ(code_of(desc, {Isa::avx2, 1}), first);
}

}  // namespace
}  // namespace benchjit::driver
