//   y = f(x0, x1)
#include <utility>

#include "ops/computations.hpp"
#include "ops/validation.hpp"
#include "ops/wrapping.hpp"

namespace benchjit::ops {

namespace {

bool is_integer_byte(DataType type) { return type == DataType::s8 || type == DataType::u8; }

// The verb for a problem whose f32 arithmetic is exact, so that integers give the same in fewer instructions.
std::optional<emit::Binary> integer_verb(const BinaryDesc& desc) {
  if (!desc.attributes.empty() || !is_integer_byte(desc.src.type) || !is_integer_byte(desc.src1.type))
    return std::nullopt;
  if (!is_integer_byte(desc.dst.type)) return std::nullopt;
  switch (desc.algorithm) {
    case BinaryAlgorithm::add: return emit::Binary::add;
    case BinaryAlgorithm::sub: return emit::Binary::sub;
    case BinaryAlgorithm::mul: return emit::Binary::mul;
    case BinaryAlgorithm::min: return emit::Binary::min;
    case BinaryAlgorithm::max: return emit::Binary::max;
    default: return std::nullopt;
  }
}

engine::Step integer_step(const BinaryDesc& desc, emit::Binary verb, OperandId a, OperandId b, OperandId dst) {
  const auto is_like_dst = [&](const TensorDesc& input) {
    return input.type == desc.dst.type && input.dims == desc.dst.dims;
  };
  if (verb == emit::Binary::mul || !is_like_dst(desc.src) || !is_like_dst(desc.src1)) {
    return {dst, DataType::s32, [=](Chunk& chunk) {
              Group first = chunk.load(a);
              chunk.store(dst, group_result(verb, std::move(first), chunk.load(b)));
            }};
  }
  if (verb == emit::Binary::add) verb = emit::Binary::add_saturated;
  if (verb == emit::Binary::sub) verb = emit::Binary::sub_saturated;
  return {dst, DataType::s32, [=](Chunk& chunk) {
            std::vector<Vec> bytes = chunk.load_bits(a);
            compute(verb, bytes.front(), bytes.front(), chunk.load_bits(b).front());
            chunk.store_bits(dst, std::move(bytes));
          }};
}

}  // namespace

Computation computation_of(const BinaryDesc& desc) {
  validate(desc);
  Computation computation{"binary"};
  const Input first(computation, Arg::src, desc.src, desc.attributes);
  const Input second(computation, Arg::src1, desc.src1, desc.attributes);
  const Output dst(computation, desc.dst, desc.attributes);
  if (const std::optional<emit::Binary> verb = integer_verb(desc)) {
    computation.steps.push_back(integer_step(desc, *verb, first.operand(), second.operand(), dst.operand()));
    return computation;
  }
  std::optional<OperandId> condition;
  if (desc.condition) condition = computation.argument(Arg::condition, *desc.condition);

  const auto formula = [=, algorithm = desc.algorithm](Chunk& chunk) {
    Group a = first.load(chunk);
    Group b = second.load(chunk);
    if (condition) return dst.store(chunk, choose(chunk.load(*condition), std::move(a), std::move(b)));
    dst.store(chunk, combine(algorithm, std::move(a), std::move(b)));
  };
  computation.steps.push_back(
      {dst.operand(), computing_type({desc.src.type, desc.src1.type}), formula, dst.interleave()});
  return computation;
}

}  // namespace benchjit::ops

namespace benchjit {

void validate(const BinaryDesc& desc) {
  ops::validate_tensors({{Arg::src, desc.src}, {Arg::src1, desc.src1}, {Arg::dst, desc.dst}}, desc.attributes);
  ops::validate_broadcast(Arg::src, desc.src.dims, desc.dst.dims);
  ops::validate_broadcast(Arg::src1, desc.src1.dims, desc.dst.dims);
  ops::validate_binary(desc.algorithm, Arg::condition, desc.condition, desc.dst.dims);
}

Binary::Binary(const BinaryDesc& desc, const Options& options) : Operation(ops::computation_of(desc), options) {}

}  // namespace benchjit
