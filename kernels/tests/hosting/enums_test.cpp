// Descriptions that were cast from numbers, as a binding to another language makes them.
#include <gmock/gmock.h>

#include <functional>
#include <limits>

#include "benchjit/binary.hpp"
#include "benchjit/byte_mover.hpp"
#include "benchjit/eltwise.hpp"
#include "benchjit/lnorm.hpp"
#include "benchjit/prelu.hpp"
#include "benchjit/reduction.hpp"
#include "benchjit/reorder.hpp"
#include "benchjit/softmax.hpp"
#include "row.hpp"

namespace benchjit {
namespace {

void expect_invalid(const std::string& cause, const std::function<void()>& action) {
  EXPECT_THAT(action, testing::ThrowsMessage<std::invalid_argument>(testing::HasSubstr(cause)));
}

// `field` is part of what `create` reads. Both the first number past its names and the last of all are refused.
template <class Enum>
void expect_refused(const std::function<void()>& create, const std::string& what, Enum& field, Enum last) {
  const Enum good = field;
  for (const int number : {static_cast<int>(last) + 1, 255}) {
    field = static_cast<Enum>(number);
    expect_invalid(what + " is " + std::to_string(number), create);
  }
  field = good;
  EXPECT_NO_THROW(create());
}

// Tries the enums that all operations have, and returns what creates this one.
template <class Class, class Desc>
std::function<void()> expect_common_refusals(Desc& desc, std::initializer_list<TensorDesc*> tensors) {
  Options options{Isa::sse41};
  expect_refused([&] { Class(desc, options); }, "the ISA", *options.isa, Isa::avx512_core_bf16);
  std::function<void()> create = [&desc] { Class{desc}; };
  for (TensorDesc* tensor : tensors) expect_refused(create, "data type", tensor->type, DataType::u4);
  if constexpr (requires { desc.direction; }) {
    expect_refused(create, "the direction", desc.direction, Direction::backward);
  }
  return create;
}

TEST(Enums, EachOperationRefusesItsOwn) {
  const TensorDesc x = row(8);
  PreluDesc prelu{.src = x, .weights = x};
  expect_common_refusals<Prelu>(prelu, {&prelu.src, &prelu.weights});
  ReorderDesc reorder{x, x};
  expect_common_refusals<Reorder>(reorder, {&reorder.src, &reorder.dst});
  EltwiseDesc eltwise{.function = {}, .src = x};
  expect_refused(expect_common_refusals<Eltwise>(eltwise, {&eltwise.src}), "the eltwise algorithm",
                 eltwise.function.algorithm, EltwiseAlgorithm::tanh_dst);
  BinaryDesc binary{BinaryAlgorithm::select, x, x, x, x};
  expect_refused(expect_common_refusals<Binary>(binary, {&binary.src, &binary.src1, &binary.dst, &*binary.condition}),
                 "the binary algorithm", binary.algorithm, BinaryAlgorithm::select);
  ReductionDesc reduction{.src = x, .dst = row(1)};
  expect_refused(expect_common_refusals<Reduction>(reduction, {&reduction.src, &reduction.dst}),
                 "the reduction algorithm", reduction.algorithm, ReductionAlgorithm::norm_lp_power_p_sum);
  SoftmaxDesc softmax{.axis = 0, .src = x, .dst = x};
  expect_refused(expect_common_refusals<Softmax>(softmax, {&softmax.src, &softmax.dst}), "the softmax algorithm",
                 softmax.algorithm, SoftmaxAlgorithm::softmax_inf_as_zero);
  LnormDesc lnorm{.src = x, .dst = x, .scale = DataType::f32, .shift = DataType::f32};
  const std::function<void()> create = expect_common_refusals<Lnorm>(lnorm, {&lnorm.src, &lnorm.dst});
  expect_refused(create, "the kind of statistics", lnorm.statistics, LnormStatistics::given);
  expect_refused(create, "the scale's data type", *lnorm.scale, DataType::u4);
  expect_refused(create, "the shift's data type", *lnorm.shift, DataType::u4);
}

TEST(Enums, AttributesRefuseTheirs) {
  const TensorDesc x = row(8);
  ReorderDesc desc{x, x, {{{Arg::src, x}}, {{Arg::dst, x}}}};
  std::vector<PostOp>& post_ops = desc.attributes.post_ops;
  post_ops = {SumPostOp{.type = DataType::f32}, EltwiseFunction{}, BinaryPostOp{.src1 = x}, PreluPostOp{x}};
  auto& binary = std::get<BinaryPostOp>(post_ops[2]);
  Quantization& scales = desc.attributes.scales[0];
  const std::function<void()> create =
      expect_common_refusals<Reorder>(desc, {&scales.values, &desc.attributes.zero_points[0].values, &binary.src1,
                                             &std::get<PreluPostOp>(post_ops[3]).weights});
  expect_refused(create, "a sum's data type", *std::get<SumPostOp>(post_ops[0]).type, DataType::u4);
  expect_refused(create, "the eltwise algorithm", std::get<EltwiseFunction>(post_ops[1]).algorithm,
                 EltwiseAlgorithm::tanh_dst);
  expect_refused(create, "the binary algorithm", binary.algorithm, BinaryAlgorithm::select);
  for (const int number : {-1, 0, 5, 5000, std::numeric_limits<int>::max()}) {
    scales.tensor = Arg{number};
    expect_invalid("argument " + std::to_string(number), create);
  }
}

TEST(Enums, SizesAndMoversRefuseTheirs) {
  TensorDesc x = row(8);
  expect_refused([&] { size_in_bytes(x); }, "data type", x.type, DataType::u4);
  Stream stream{Access::write, 64};
  expect_refused([&] { ByteMover::candidates({&stream, 1}, 1); }, "a stream's access", stream.access, Access::write);
}

TEST(Coefficients, OnlyAClipsMayBeInfinite) {
  constexpr float unbounded = std::numeric_limits<float>::infinity();
  const auto create = [](const EltwiseFunction& function) { Eltwise({Direction::forward, function, row(8)}); };
  EXPECT_NO_THROW(create({EltwiseAlgorithm::clip, -unbounded, unbounded}));
  EXPECT_NO_THROW(create({EltwiseAlgorithm::relu, 0, unbounded}));
  expect_invalid("must be finite", [&] { create({EltwiseAlgorithm::relu, unbounded}); });
  expect_invalid("must be finite", [&] { create({EltwiseAlgorithm::pow, 1, std::nanf("")}); });
}

}  // namespace
}  // namespace benchjit
