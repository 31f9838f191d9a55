// Weights of 4 or 8 bits, with their scales and zero points, as com.microsoft's MatMulNBits takes them.
#pragma once

#include "onnxruntime/model.hpp"

namespace onnx {

struct Columns {
  std::size_t first;
  std::size_t count;
};

class QuantizedWeights {
 public:
  // For one matrix, which lies as N rows of K. Throws std::invalid_argument if the operator can't make the problem.
  explicit QuantizedWeights(const benchjit_problem& problem);

  // 4 quantizes the source in the weights' blocks, and 1 keeps it in f32.
  std::int64_t accuracy_level() const { return quantizes_source_ ? 4 : 1; }

  // Adds its attributes, and the inputs between the source and the bias.
  void add_to(Operator& made, Columns columns, void* const* addresses) const;

 private:
  // The scales or the zero points.
  struct Groups {
    int place;
    benchjit_type type;
    std::size_t depth;  // One group's size along K, and then along N.
    std::size_t columns;
    std::size_t across;  // How many lie along N.

    std::size_t index(std::size_t k, std::size_t column) const { return k / depth * across + column / columns; }
  };

  std::optional<Groups> groups_of(const benchjit_problem& problem, int arg) const;
  Tensor values(Columns columns, void* const* addresses) const;
  Tensor scales(Columns columns, void* const* addresses) const;
  Tensor zero_points(Columns columns, void* const* addresses) const;

  int place_;
  Type arithmetic_;
  std::size_t depth_;
  std::size_t bits_;
  unsigned sign_bit_;  // 0 for an unsigned type. Flipping it adds half the range, which makes the value unsigned.
  std::optional<Groups> scales_;
  std::optional<Groups> zero_points_;
  std::size_t block_;
  bool quantizes_source_;
};

}  // namespace onnx
