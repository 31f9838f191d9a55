//   y = x
#include "ops/computations.hpp"
#include "ops/validation.hpp"
#include "ops/wrapping.hpp"

namespace benchjit::ops {

Computation computation_of(const ReorderDesc& desc) {
  validate(desc);
  Computation computation{"reorder"};
  const Input src(computation, Arg::src, desc.src, desc.attributes);
  const Output dst(computation, desc.dst, desc.attributes);
  if (desc.attributes.empty()) {
    computation.steps.push_back(copy_step(computation, src.operand(), dst.operand()));
  } else {
    const auto formula = [=](Chunk& chunk) { dst.store(chunk, src.load(chunk)); };
    computation.steps.push_back({dst.operand(), computing_type({desc.src.type}), formula, dst.interleave()});
  }
  return computation;
}

}  // namespace benchjit::ops

namespace benchjit {

void validate(const ReorderDesc& desc) {
  ops::validate_tensors({{Arg::src, desc.src}, {Arg::dst, desc.dst}}, desc.attributes);
  ops::validate_same_dims(desc.src.dims, desc.dst.dims);
}

Reorder::Reorder(const ReorderDesc& desc, const Options& options) : Operation(ops::computation_of(desc), options) {}

}  // namespace benchjit
