// What wraps an operation, in the same kernel:
//
//   x   = (src - its zero point) * its scale          for each source
//   dst = post_ops(operation(x)) / its scale + its zero point
//
// As in oneDNN, softmax and lnorm apply their source's scale to their result instead, ahead of the post-ops.
//
// Every tensor here has the rank of the one that it applies to, and each of its dimensions is 1 or that tensor's.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <variant>
#include <vector>

#include "benchjit/algorithms.hpp"
#include "benchjit/operation.hpp"
#include "benchjit/tensor.hpp"

namespace benchjit {

// value + scale * (what dst held - zero_point).
struct SumPostOp {
  float scale = 1;
  std::int32_t zero_point = 0;
  std::optional<DataType> type = std::nullopt;  // To read dst as, of the same size as its own.
};

// The value is the first operand. The tensors are passed as of_post_op(index, Arg::src1) and (index, Arg::condition).
struct BinaryPostOp {
  BinaryAlgorithm algorithm = BinaryAlgorithm::add;
  TensorDesc src1;
  std::optional<TensorDesc> condition = std::nullopt;  // For `select`.
};

// Passed as of_post_op(index, Arg::weights).
struct PreluPostOp {
  TensorDesc weights;
};

using PostOp = std::variant<SumPostOp, EltwiseFunction, BinaryPostOp, PreluPostOp>;

inline constexpr std::size_t max_post_ops = 32;

// Passed as scales_of(tensor) or zero_points_of(tensor).
struct Quantization {
  Arg tensor;  // src, src1, weights or dst.
  TensorDesc values;
};

// Forward only.
struct Attributes {
  std::vector<Quantization> scales{};
  std::vector<Quantization> zero_points{};
  std::vector<PostOp> post_ops{};

  bool empty() const { return scales.empty() && zero_points.empty() && post_ops.empty(); }
};

}  // namespace benchjit
