// Any CPU can generate for any ISA, so these cover the ISAs that can't run here too, and sizes that no test could hold.
#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "engine/program.hpp"
#include "ops/computations.hpp"
#include "problems.hpp"

namespace benchjit::engine {
namespace {

constexpr std::int64_t beyond_32_bits = std::int64_t{1} << 33;

void expect_code_for_every_isa(const std::function<Computation(Isa)>& computation) {
  const int threads = 1 + any_below(4);
  for (const IsaInfo& isa : isa_table) {
    RC_LOG() << isa.name << ' ';
    const Program program(computation(isa.isa), isa.isa, Team(threads), {32 << 10, 1 << 20, 32 << 20});
    RC_ASSERT(!program.code().front()->instructions().empty());
  }
}

TensorDesc any_operand(const TensorDesc& full) {
  return any_tensor(any_broadcast(full.dims), any_of(ordinary_types), full.layout);
}

TensorDesc any_huge_tensor() {
  const Dims dims = any_dims(beyond_32_bits);
  return {dims, any_of(ordinary_types), any_layout(dims.size())};
}

PostOp any_post_op(const TensorDesc& dst) {
  switch (any_below(5)) {
    case 0: return SumPostOp{0.5F, 2};
    case 1: return EltwiseFunction{static_cast<EltwiseAlgorithm>(any_below(21)), 0.5F, 1.5F};
    case 2: return PreluPostOp{any_operand(dst)};
    case 3: return BinaryPostOp{BinaryAlgorithm::select, any_operand(dst), any_operand(dst)};
    default: return BinaryPostOp{static_cast<BinaryAlgorithm>(any_below(12)), any_operand(dst)};
  }
}

Attributes any_attributes(const TensorDesc& src, const TensorDesc& dst) {
  Attributes attributes;
  if (any_below(3) == 0) attributes.scales = {{Arg::src, any_operand(src)}, {Arg::dst, any_operand(dst)}};
  if (any_below(3) == 0) attributes.zero_points = {{Arg::src, any_operand(src)}, {Arg::dst, any_operand(dst)}};
  constexpr std::array<std::size_t, 12> lengths{0, 0, 0, 0, 0, 1, 1, 1, 2, 3, 5, max_post_ops};
  for (std::size_t left = any_of(lengths); left > 0; --left) attributes.post_ops.push_back(any_post_op(dst));
  return attributes;
}

RC_GTEST_PROP(Generate, EveryPreluFitsTheRegistersOfEveryIsa, ()) {
  PreluDesc desc{any_below(2) == 0 ? Direction::forward : Direction::backward, any_huge_tensor(), {}};
  desc.weights = any_operand(desc.src);
  if (any_below(8) == 0) desc.src.type = desc.weights.type = DataType::f64;
  if (any_below(8) == 0 && desc.direction == Direction::forward) desc.src.type = desc.weights.type = DataType::s64;
  RC_LOG() << desc.src << " : " << desc.weights << '\n';
  expect_code_for_every_isa([&](Isa isa) { return ops::computation_of(desc, isa); });
}

RC_GTEST_PROP(Generate, EveryOtherOperationDoesWithAnyAttributes, ()) {
  const TensorDesc src = perhaps_a_view(any_huge_tensor());
  const TensorDesc dst = perhaps_a_view(any_tensor(src.dims, any_of(ordinary_types), src.layout));
  const TensorDesc reduced = perhaps_a_view(any_operand(src));
  const Direction direction = any_below(3) == 0 ? Direction::backward : Direction::forward;
  const auto attributes = [&](const TensorDesc& result) {
    return direction == Direction::forward ? any_attributes(src, result) : Attributes{};
  };
  const auto any_computation = [&] {
    switch (any_below(6)) {
      case 0: return ops::computation_of(EltwiseDesc{direction, {EltwiseAlgorithm::gelu_erf}, src, attributes(src)});
      case 1: return ops::computation_of(BinaryDesc{BinaryAlgorithm::max, src, reduced, dst, {}, attributes(dst)});
      case 2: return ops::computation_of(ReorderDesc{src, dst, attributes(dst)});
      case 3: {
        const auto algorithm = static_cast<ReductionAlgorithm>(any_below(9));
        return ops::computation_of(ReductionDesc{algorithm, src, reduced, 2.5F, 0.5F, attributes(reduced)});
      }
      case 4: {
        const auto algorithm = static_cast<SoftmaxAlgorithm>(any_below(3));
        return ops::computation_of(
            SoftmaxDesc{direction, algorithm, any_below(src.dims.size()), src, dst, attributes(dst)});
      }
      default:
        return ops::computation_of(LnormDesc{direction, src, dst, static_cast<LnormStatistics>(any_below(3)),
                                             std::nullopt, any_below(2) == 0, dst.type, dst.type, true, 0.5F,
                                             attributes(dst)});
    }
  };
  const Computation computation = any_computation();
  RC_LOG() << computation.name << ' ' << src << " : " << dst << " : " << reduced << '\n';
  expect_code_for_every_isa([&](Isa) -> const Computation& { return computation; });
}

}  // namespace
}  // namespace benchjit::engine
