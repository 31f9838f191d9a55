// Scratch stays in proportion to the tensors, whatever the threads and the caches. Only plans are made, so any size
// will do.
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <sstream>

#include "engine/plan/axes.hpp"
#include "engine/plan/plan.hpp"
#include "ops/computations.hpp"
#include "problems.hpp"

namespace benchjit::engine {
namespace {

using testing::HasSubstr;
using testing::Not;

// Tables of a few rows, and the gaps between slabs.
constexpr std::int64_t fixed_bytes = 1 << 20;

Plan plan_on(const Computation& computation, int threads = 1) {
  return make_plan(computation, {Isa::avx512_core, threads, {32 << 10, 1 << 20, 32 << 20}});
}

std::int64_t scratch_on_any_machine(const Computation& computation) {
  const Caches caches = any_below(2) == 0 ? Caches{64, 128, 256} : Caches{32 << 10, 1 << 20, 32 << 20};
  const Machine machine{any_of(isa_table).isa, any_of(std::array{1, 2, 5, 16, 64, 200}), caches};
  const Plan plan = make_plan(computation, machine);
  RC_LOG() << name(machine.isa) << ", " << machine.threads << " threads: " << plan.name << '\n';
  for (const Operand& operand : computation.operands) {
    if (operand.arg) RC_LOG() << name(*operand.arg) << ' ' << operand.tensor << '\n';
  }
  return plan.scratch_bytes;
}

std::int64_t bytes_as_f32(const TensorDesc& tensor) { return 4 * elements_of(tensor); }

Dims any_large_dims() { return any_dims(std::int64_t{1} << (10 + any_below(24))); }

// The seed is fixed, so that a failure comes from a change.
template <class Property>
void expect_property(const Property& property) {
  const rc::detail::TestParams params{.seed = 1, .maxSuccess = 2000, .disableShrinking = true};
  const rc::detail::TestResult result = rc::detail::checkTestable(property, rc::detail::TestMetadata{}, params);
  std::ostringstream message;
  rc::detail::printResultMessage(result, message);
  EXPECT_TRUE(result.is<rc::detail::SuccessResult>()) << message.str();
}

TEST(Scratch, BroadcastInputsTakeNoMoreThanTheirOwnSize) {
  expect_property([] {
    const Dims dims = any_large_dims();
    const Layout plain{any_layout(dims.size()).order, {}};
    const auto any_operand = [&](const Dims& own) { return perhaps_a_view({own, any_of(test_types), plain}); };
    BinaryDesc desc{BinaryAlgorithm::add, any_operand(any_broadcast(dims)), any_operand(any_broadcast(dims)),
                    any_operand(dims)};
    const TensorDesc factors = any_operand(any_broadcast(dims));
    desc.attributes.post_ops.emplace_back(BinaryPostOp{BinaryAlgorithm::mul, factors});
    const std::int64_t inputs = bytes_as_f32(desc.src) + bytes_as_f32(desc.src1) + bytes_as_f32(factors);
    // A row of slots may be repeated, for a sixteenth of its uses.
    const std::int64_t repeated = std::min(max_repeats * inputs, 3 * bytes_as_f32(desc.dst) / 16);
    RC_ASSERT(scratch_on_any_machine(ops::computation_of(desc)) <= inputs + repeated + fixed_bytes);
  });
}

TEST(Scratch, AnyOperationTakesAFewTimesItsTensorsAtMost) {
  expect_property([] {
    const Dims dims = any_large_dims();
    const TensorDesc src = perhaps_a_view({dims, any_of(test_types), any_layout(dims.size())});
    const TensorDesc dst = perhaps_a_view(any_tensor(dims, any_of(test_types), src.layout));
    const TensorDesc reduced = any_tensor(any_broadcast(dims), DataType::f32, src.layout);
    const Direction direction = any_below(2) == 0 ? Direction::forward : Direction::backward;
    const auto any_computation = [&] {
      switch (any_below(5)) {
        case 0: return ops::computation_of(ReorderDesc{src, dst, {.scales = {{Arg::dst, reduced}}}});
        case 1: return ops::computation_of(ReductionDesc{ReductionAlgorithm::sum, src, reduced});
        case 2: return ops::computation_of(PreluDesc{direction, reduced_to(src, dims, src.type), reduced}, Isa::sse41);
        case 3:
          return ops::computation_of(
              SoftmaxDesc{direction, SoftmaxAlgorithm::softmax, any_below(dims.size()), src, dst});
        default:
          return ops::computation_of(LnormDesc{.direction = direction,
                                               .src = src,
                                               .dst = dst,
                                               .scale = DataType::f32,
                                               .shift = DataType::f32,
                                               .parameter_gradients = true});
      }
    };
    const Computation computation = any_computation();
    // Each tensor may be copied, and each temporary exists whole if the steps are taken one at a time.
    std::int64_t operands = 0;
    for (const Operand& operand : computation.operands) operands += bytes_as_f32(operand.tensor);
    RC_ASSERT(scratch_on_any_machine(computation) <= 2 * operands + fixed_bytes);
  });
}

TEST(Scratch, AnOuterSumTakesNone) {
  const BinaryDesc desc{BinaryAlgorithm::add, tensor({20000, 1}, "ab"), tensor({1, 20000}, "ab"),
                        tensor({20000, 20000}, "ab")};
  EXPECT_EQ(plan_on(ops::computation_of(desc)).scratch_bytes, 0);
}

TEST(Scratch, AnOuterSumOfShortRowsFillsItsVectorsWithoutAny) {
  const Plan plan = plan_on(ops::computation_of(
      BinaryDesc{BinaryAlgorithm::add, tensor({20000, 1}, "ab"), tensor({1, 3}, "ab"), tensor({20000, 3}, "ab")}));
  EXPECT_EQ(plan.scratch_bytes, 0);
  EXPECT_EQ(plan.stages.at(0).routines.at(0).walk.length, 60000);
}

TEST(Scratch, SoftmaxKeepsNoPowersOfVeryLongRows) {
  const TensorDesc data = tensor({4194304, 8}, "ab", DataType::bf16);
  EXPECT_EQ(plan_on(ops::computation_of(SoftmaxDesc{.axis = 0, .src = data, .dst = data})).scratch_bytes, 0);
}

TEST(Scratch, MoreThreadsThanRowsTakeNoMore) {
  const TensorDesc data = tensor({4, 65536}, "ab");
  const Computation computation = ops::computation_of(LnormDesc{.direction = Direction::backward,
                                                                .src = data,
                                                                .dst = data,
                                                                .scale = DataType::f32,
                                                                .shift = DataType::f32,
                                                                .parameter_gradients = true});
  const Plan on_four = plan_on(computation, 4);
  EXPECT_EQ(plan_on(computation, 5).name, on_four.name);
  for (const int threads : {5, 8, 64})
    EXPECT_LE(plan_on(computation, threads).scratch_bytes, on_four.scratch_bytes) << threads;
}

TEST(Scratch, AReorderWithScalesOfChannelsTakesOnlyTheirReciprocals) {
  for (const std::string_view tag : {"abx", "axb", "aBx16b", "ABx4b16a4b"}) {
    const ReorderDesc desc{tensor({32, 64, 28, 28}, "abx"),
                           tensor({32, 64, 28, 28}, tag, DataType::s8),
                           {.scales = {{Arg::dst, tensor({1, 64, 1, 1}, "abx")}}}};
    const Plan plan = plan_on(ops::computation_of(desc));
    EXPECT_THAT(plan.name, Not(HasSubstr("repack"))) << tag;
    EXPECT_EQ(plan.scratch_bytes, 64 * 4) << tag;
  }
}

TEST(Scratch, RowsWithAPitchRunWhereTheyLie) {
  const Dims dims{500, 100};
  const TensorDesc src{dims, DataType::f32, strided_layout(dims, {300, 1})};
  const TensorDesc dst{dims, DataType::f32, strided_layout(dims, {101, 1})};
  const auto expect_plan = [](const Computation& computation, std::string_view name) {
    const Plan plan = plan_on(computation);
    EXPECT_EQ(plan.name, name);
    EXPECT_LT(plan.scratch_bytes, 500 * 100 / 4) << name;
  };
  expect_plan(ops::computation_of(BinaryDesc{BinaryAlgorithm::add, src, tensor(dims, "ab"), dst}), "jit:binary:flat");
  expect_plan(ops::computation_of(SoftmaxDesc{.axis = 1, .src = src, .dst = dst}), "jit:softmax:along");
  expect_plan(ops::computation_of(LnormDesc{.src = src, .dst = dst}), "jit:lnorm:along");
  expect_plan(ops::computation_of(ReductionDesc{ReductionAlgorithm::sum, src, tensor({500, 1}, "ab")}),
              "jit:reduction:along");
}

}  // namespace
}  // namespace benchjit::engine
