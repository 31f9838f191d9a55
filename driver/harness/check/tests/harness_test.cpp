#include <gmock/gmock.h>

#include <set>
#include <vector>

#include "driver/harness/check/checked_call.hpp"
#include "driver/harness/reference_types.hpp"
#include "driver/harness/value_pools.hpp"

extern "C" void store_entry_rsp(const void* place);
asm(".pushsection .text; .globl store_entry_rsp; store_entry_rsp: mov %rsp, (%rdi); ret; .popsection");

namespace benchjit::driver {
namespace {

TEST(CheckedCall, EntersWithTheStackAlignmentAskedFor) {
  for (const int alignment : {8, 24, 40, 56}) {
    Findings findings;
    std::int64_t checked = 0;
    std::int64_t timed = 0;
    CheckedCaller(alignment, findings).call(store_entry_rsp, &checked);
    call_with_stack_alignment(store_entry_rsp, &timed, alignment);
    EXPECT_EQ(checked % 64, alignment);
    EXPECT_EQ(timed % 64, alignment);
    EXPECT_TRUE(findings.clean());
  }
}

TEST(ReferenceTypes, HaveTheKernelsSizesAndKinds) {
  for (const DataTypeInfo& type : lane_type_table) {
    const reference::Type same = to_reference(type.type);
    EXPECT_EQ(reference::bytes_of(same), static_cast<std::size_t>(type.bytes));
    EXPECT_EQ(reference::is_floating(same), type.kind == NumberKind::floating);
    EXPECT_EQ(reference::Number::rounded(same, -1).value() == 0, type.kind == NumberKind::unsigned_integer);
  }
}

std::vector<float> drawn(Spread spread, std::size_t count) {
  std::vector<float> values(count);
  ValuePools(0).fill(std::as_writable_bytes(std::span(values)), DataType::f32, spread, 1);
  return values;
}

std::set<int> classes_of(std::span<const float> values) {
  std::set<int> classes;
  for (const float value : values) classes.insert(std::fpclassify(value));
  return classes;
}

TEST(ValuePools, WildDataHasEveryClassOfValueInItsBodyAndItsTail) {
  const std::vector<float> values = drawn(Spread::wild, 200000);
  EXPECT_EQ(classes_of(std::span(values).subspan(10000, 180000)).size(), 5);
  EXPECT_EQ(classes_of(std::span(values).last(200)).size(), 5);
}

TEST(ValuePools, OrdinaryDataIsFiniteAndNeverSubnormal) {
  EXPECT_THAT(classes_of(drawn(Spread::ordinary, 50000)), testing::UnorderedElementsAre(FP_ZERO, FP_NORMAL));
  EXPECT_THAT(classes_of(drawn(Spread::factors, 50000)), testing::ElementsAre(FP_NORMAL));
}

TEST(ValuePools, FlippedBitsLeaveAValueInItsRange) {
  const auto sizes_within = [](Spread spread, float least, float most) {
    return std::ranges::all_of(drawn(spread, 200000), [&](float value) {
      return value == 0 || (std::fabs(value) >= least && std::fabs(value) <= most);
    });
  };
  EXPECT_TRUE(sizes_within(Spread::ordinary, 0x1p-5F, 8));
  EXPECT_TRUE(sizes_within(Spread::factors, 0.125, 4));
  EXPECT_TRUE(sizes_within(Spread::wide, 0, 0x1p33F));
}

TEST(ValuePools, NoShiftOfALongTensorLooksLikeIt) {
  const std::vector<float> values = drawn(Spread::ordinary, 100000);
  for (std::size_t shift = 1; shift < 80000; ++shift) {
    ASSERT_FALSE(std::equal(values.begin(), values.begin() + 4096, &values[shift])) << shift;
  }
}

}  // namespace
}  // namespace benchjit::driver
