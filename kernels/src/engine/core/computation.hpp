// What an operation tells the engine: its tensors, and the steps that lead from some of them to the others.
#pragma once

#include <cstddef>
#include <deque>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "benchjit/emit/byte_table.hpp"
#include "benchjit/emit/operations.hpp"
#include "benchjit/operation.hpp"
#include "benchjit/tensor.hpp"

namespace benchjit::engine {

class Chunk;

enum class OperandId : std::size_t {};

// A function that is applied to an input's values as they are loaded, such as a scale's reciprocal. If each value is
// used many times, the engine may apply it once, ahead of the step.
using Preparation = std::function<emit::Vec(emit::Vec)>;

struct Operand {
  TensorDesc tensor;
  std::optional<Arg> arg = std::nullopt;  // None for a temporary, which one step writes and later ones read.
  // Set for a total, such as a sum or a maximum: the operation that combines its terms.
  std::optional<emit::Binary> combine = std::nullopt;
  Preparation prepare{};
  // For a temporary: a result whose memory it may borrow. That result must be added to the computation first, and no
  // later step may read its old contents.
  std::optional<OperandId> host = std::nullopt;
};

// Emits the arithmetic for a few vectors of elements. The engine calls it many times, some of them only to see which
// operands it uses and how many registers it needs.
using Formula = std::function<void(Chunk&)>;

// A step applies a formula at every element of the `walked` tensor. Its results have that tensor's dimensions. Its
// inputs and totals may have 1 in place of any of them. Within a step, an operand is only one of input, result and
// total. It may have any layout and type.
struct Step {
  OperandId walked;   // The loops follow its order in memory, unless another operand's order saves repacking.
  DataType computed;  // The type that the formula computes in, of 4 or 8 bytes.
  Formula formula;
  int interleave = 1;   // How many vectors to work on at once, if registers allow, to hide the formula's latency.
  bool copies = false;  // The formula only moves the bits of its one input to its one result.
  // For a formula from bytes to bytes: the input values that it may change. The others pass through.
  emit::ByteDomain changes = emit::ByteDomain::all;
  // A temporary with a value for each row. The step changes nothing in rows where that is 0, so it may skip them.
  std::optional<OperandId> needed = std::nullopt;
};

struct Computation {
  std::string name;  // Shown in `impl`.
  std::deque<Operand> operands{};
  std::vector<Step> steps{};
  // Set if the steps pass values to one another only within a row, as softmax's do. It is the tensor's dimensions, with
  // 1 for those that run along a row. Each step then walks either the elements or the rows, and the engine may run all
  // the steps on a few rows while those are in the cache.
  std::optional<Dims> rows = std::nullopt;

  OperandId add(Operand operand);
  OperandId argument(Arg arg, const TensorDesc& tensor) { return add({tensor, arg}); }
  OperandId temporary(const TensorDesc& tensor) { return add({tensor}); }
  OperandId total(emit::Binary combine, const TensorDesc& tensor, std::optional<Arg> arg = std::nullopt) {
    return add({tensor, arg, combine});
  }
  const Operand& operator[](OperandId id) const { return operands[static_cast<std::size_t>(id)]; }
};

// A tensor without gaps that is laid out in `tensor`'s order. Each of `dims` is `tensor`'s own dimension, or 1.
TensorDesc reduced_to(const TensorDesc& tensor, const Dims& dims, DataType type);

// Writes `to` with the values of `from`, which may be broadcast to it.
Step copy_step(const Computation& computation, OperandId from, OperandId to);

}  // namespace benchjit::engine
