// The ONNX operators that make a matmul.
#pragma once

#include "onnxruntime/model.hpp"
#include "onnxruntime/quantized_weights.hpp"

namespace onnx {

// The operator that takes the weights as an ordinary input. Throws std::invalid_argument if there is none.
Operator product_for(const benchjit_problem& problem);

// Whether the weights may be packed and are a single matrix, which is all that ONNX Runtime packs.
bool has_constant_weights(const benchjit_problem& problem);

// A product whose weights are a constant of the model. Any batch is taken as more rows.
class ConstantProduct {
 public:
  // Throws std::invalid_argument if no operator makes it.
  explicit ConstantProduct(const benchjit_problem& problem);

  const std::string& impl() const { return impl_; }
  std::size_t rows() const { return rows_; }
  std::size_t columns() const { return columns_; }

  // The operator that computes only those columns, into a dense result.
  Operator for_columns(Columns columns, void* const* addresses) const;

 private:
  std::size_t depth_;
  std::size_t rows_;
  std::size_t columns_;
  Type src_;
  Type dst_;
  bool has_bias_;
  int weights_place_;
  Type weights_ = Type::absent;  // Unless they are quantized.
  std::optional<QuantizedWeights> quantized_;
  std::string name_;
  std::string impl_;
};

}  // namespace onnx
