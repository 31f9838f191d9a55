// A product of matrices, or of batches of them: dst = chain(src * weights + bias).
#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "reference/core/chain.hpp"
#include "reference/core/oracle.hpp"

namespace benchjit::reference {

// One side of the product. A scale or a zero point may serve a group of its elements.
struct Factor {
  Operand values;
  Quantization quantization{};
};

// The coarsest format that a kernel may round the factors to.
struct Precision {
  int bits = 53;  // Significant bits.
  double least_normal = 0;
  double greatest = greatest_f32;
};

struct MatmulProblem {
  Factor src;      // M by K.
  Factor weights;  // K by N.
  Operand dst;
  std::optional<Operand> bias{};
  Chain chain{};  // Its `src` must be empty: the factors have their own quantization.
  Precision precision{};
  bool may_flush = false;          // Subnormal inputs and sums may become zero, as in bf16 dot products.
  std::int64_t dynamic_quant = 0;  // If not 0, src may be quantized to s8 in blocks of this many along K.

  // Whether the terms are integers, so that any scales can multiply the finished sum.
  bool sums_integers() const;
};

std::unique_ptr<Oracle> matmul_oracle(MatmulProblem problem);

}  // namespace benchjit::reference
