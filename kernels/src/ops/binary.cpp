//   y = f(x0, x1)
#include <utility>

#include "ops/computations.hpp"
#include "ops/validation.hpp"
#include "ops/wrapping.hpp"

namespace benchjit::ops {

Computation computation_of(const BinaryDesc& desc) {
  validate(desc);
  Computation computation{"binary"};
  const Input first(computation, Arg::src, desc.src, desc.attributes);
  const Input second(computation, Arg::src1, desc.src1, desc.attributes);
  const Output dst(computation, desc.dst, desc.attributes);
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
  ops::validate_ordinary(Arg::src, desc.src);
  ops::validate_ordinary(Arg::src1, desc.src1);
  ops::validate_ordinary(Arg::dst, desc.dst);
  ops::validate_broadcast(Arg::src, desc.src.dims, desc.dst.dims);
  ops::validate_broadcast(Arg::src1, desc.src1.dims, desc.dst.dims);
  ops::validate_condition(Arg::condition, desc.algorithm, desc.condition, desc.dst.dims);
  ops::validate_attributes(desc.attributes, Direction::forward,
                           {{Arg::src, desc.src.dims}, {Arg::src1, desc.src1.dims}, {Arg::dst, desc.dst.dims}},
                           desc.dst.type);
}

Binary::Binary(const BinaryDesc& desc, const Options& options) : Operation(ops::computation_of(desc), options) {}

}  // namespace benchjit
