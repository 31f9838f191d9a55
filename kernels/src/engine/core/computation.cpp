#include "engine/core/computation.hpp"

#include <utility>

#include "engine/core/chunk.hpp"

namespace benchjit::engine {

namespace {

// The narrowest computing type through which values of type `from` reach `to` with one rounding.
DataType type_between(DataType from, DataType to) {
  if (from == DataType::s64 || from == DataType::f64) return from;
  if (to == DataType::f64 || to == DataType::f32) return to;
  return from == DataType::s32 || (!is_floating(from) && !is_floating(to)) ? DataType::s32 : DataType::f32;
}

}  // namespace

OperandId Computation::add(Operand operand) {
  // The planner expects a view's dimensions to be ordered by their strides.
  Layout& layout = operand.tensor.layout;
  if (!layout.strides.empty()) layout = strided_layout(operand.tensor.dims, layout.strides);
  operands.push_back(std::move(operand));
  return OperandId{operands.size() - 1};
}

TensorDesc reduced_to(const TensorDesc& tensor, const Dims& dims, DataType type) {
  TensorDesc reduced{dims, type, {tensor.layout.order, tensor.layout.blocks}};
  std::erase_if(reduced.layout.blocks, [&](const Block& block) { return dims[block.dim] != tensor.dims[block.dim]; });
  return reduced;
}

Step copy_step(const Computation& computation, OperandId from, OperandId to) {
  const TensorDesc& source = computation[from].tensor;
  const TensorDesc& target = computation[to].tensor;
  if (source.type == target.type && source.dims == target.dims && !computation[from].prepare) {
    // Elements of 4 or 8 bytes can be loaded as lanes without conversion. Unlike load_bits, that lets a routine gather
    // them.
    if (bytes_of(source.type) >= 4)
      return {to, source.type, [=](Chunk& chunk) { chunk.store(to, chunk.load(from)); }, 1, true};
    return {to, DataType::f32, [=](Chunk& chunk) { chunk.store_bits(to, chunk.load_bits(from)); }, 1, true};
  }
  const DataType computed = type_between(source.type, target.type);
  const emit::Values values = values_of(source.type);
  return {to, computed, [=](Chunk& chunk) { chunk.store(to, chunk.load(from), values); }};
}

}  // namespace benchjit::engine
