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

// A function of an input's values that the engine may apply once, ahead of the step, where they are used many times.
using Preparation = std::function<emit::Vec(emit::Vec)>;

struct Operand {
  TensorDesc tensor;
  std::optional<Arg> arg = std::nullopt;  // None for a temporary, which one step writes and later ones read.
  // For a total: how the terms that fall on one of its elements are combined.
  std::optional<emit::Binary> combine = std::nullopt;
  Preparation prepare{};
  // For a temporary: a result, added before it, in whose place it may be kept. No later step reads what was there.
  std::optional<OperandId> host = std::nullopt;
};

// Emits the arithmetic for a few vectors of elements. The engine calls it many times, some of them only to see which
// operands it uses and how many registers it needs.
using Formula = std::function<void(Chunk&)>;

// A formula at every element of a tensor. Its results have that tensor's dimensions. Its inputs and totals have them
// or 1, and each operand has one of these three uses. Any operand may have any layout and type.
struct Step {
  OperandId walked;   // Gives the dimensions, and the layout whose order is followed.
  DataType computed;  // Of 4 or 8 bytes.
  Formula formula;
  int interleave = 1;   // How many vectors to work on at once, if registers allow, for a formula with long chains.
  bool copies = false;  // The formula only moves the bits of its one input to its one result.
  // For a formula from bytes to bytes: those that it may change.
  emit::ByteDomain changes = emit::ByteDomain::all;
  // A temporary with a value for each row. The step would change nothing in rows where that is 0, so may leave them
  // out.
  std::optional<OperandId> needed = std::nullopt;
};

struct Computation {
  std::string name;  // Shown in `impl`.
  std::deque<Operand> operands{};
  std::vector<Step> steps{};
  // Set if the steps pass values on within rows: the walked dimensions, with 1 for those along a row. Each step then
  // walks the elements or the rows, and the engine may run them all on a few rows while those are in the cache.
  std::optional<Dims> rows = std::nullopt;

  OperandId add(Operand operand);
  OperandId argument(Arg arg, const TensorDesc& tensor) { return add({tensor, arg}); }
  OperandId temporary(const TensorDesc& tensor) { return add({tensor}); }
  OperandId total(emit::Binary combine, const TensorDesc& tensor, std::optional<Arg> arg = std::nullopt) {
    return add({tensor, arg, combine});
  }
  const Operand& operator[](OperandId id) const { return operands[static_cast<std::size_t>(id)]; }
};

// `tensor` with these dimensions, each of which is its own or 1, in the same order and without gaps.
TensorDesc reduced_to(const TensorDesc& tensor, const Dims& dims, DataType type);

// Writes `to` with the values of `from`, which may be broadcast to it.
Step copy_step(const Computation& computation, OperandId from, OperandId to);

}  // namespace benchjit::engine
