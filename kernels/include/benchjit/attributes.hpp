// Scales, zero points and post-ops, which are fused into an operation's kernel:
//
//   x   = (src - its zero point) * its scale          for each source
//   dst = post_ops(operation(x)) / its scale + its zero point
//
// As in oneDNN, softmax and lnorm apply their source's scale to their result instead, ahead of the post-ops.
//
// Each tensor here has the same rank as the tensor that it applies to. Each dimension is the same too, or 1 to
// broadcast.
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

// Adds scale * (dst's old value - zero_point) to the result.
struct SumPostOp {
  float scale = 1;
  std::int32_t zero_point = 0;
  std::optional<DataType> type = std::nullopt;  // Read dst's old value as this type, of the same size.

  bool operator==(const SumPostOp&) const = default;
};

// The result so far is the first operand, and src1 the second. Pass the tensors as of_post_op(index, Arg::src1) and
// of_post_op(index, Arg::condition).
struct BinaryPostOp {
  BinaryAlgorithm algorithm = BinaryAlgorithm::add;
  TensorDesc src1;
  std::optional<TensorDesc> condition = std::nullopt;  // For `select`.

  bool operator==(const BinaryPostOp&) const = default;
};

// Pass the weights as of_post_op(index, Arg::weights).
struct PreluPostOp {
  TensorDesc weights;

  bool operator==(const PreluPostOp&) const = default;
};

using PostOp = std::variant<SumPostOp, EltwiseFunction, BinaryPostOp, PreluPostOp>;

inline constexpr std::size_t max_post_ops = 32;

// The scales or the zero points of one tensor. Pass their values as scales_of(tensor) or zero_points_of(tensor).
struct Quantization {
  Arg tensor;  // src, src1, weights or dst.
  TensorDesc values;

  bool operator==(const Quantization&) const = default;
};

// Only forward operations take attributes.
struct Attributes {
  std::vector<Quantization> scales{};
  std::vector<Quantization> zero_points{};
  std::vector<PostOp> post_ops{};

  bool empty() const { return scales.empty() && zero_points.empty() && post_ops.empty(); }

  bool operator==(const Attributes&) const = default;
};

}  // namespace benchjit
