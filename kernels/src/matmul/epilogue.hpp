// Finishes a tile's sums while they are still in registers. It emits the same formulas that would otherwise make a pass
// of their own over a block. dst is then written while the next tile computes, which matters most when K is short.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "benchjit/emit/generator.hpp"
#include "matmul/finishing.hpp"

namespace benchjit::matmul {

struct EpilogueCall {
  std::int64_t row;  // Where the tile starts within its block.
  std::int64_t column;
  std::array<const std::byte*, max_arguments> blocks;  // Where the block starts, in each of the errand's bindings.
};

class Epilogue {
 public:
  // There is no epilogue for an errand that has a transcendental function, computes in f64, divides by a scale for
  // each column, or has an operand that a tile can't address.
  static std::optional<Epilogue> of(FinishingErrand errand);

  // `call` is the address of an EpilogueCall, and `sums` has the vectors of each row. Throws emit::OutOfRegisters.
  void emit(emit::Generator& generator, const Xbyak::RegExp& call, std::vector<std::vector<emit::Vec>> sums,
            int columns) const;

  // Points `call` at the block that starts at this element.
  void aim(EpilogueCall& call, const Bases& bases, const BatchIndex& batch, std::int64_t row,
           std::int64_t column) const;

 private:
  explicit Epilogue(FinishingErrand errand) : errand_(std::move(errand)) {}

  FinishingErrand errand_;
};

}  // namespace benchjit::matmul
