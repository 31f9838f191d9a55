// A product of matrices, or of batches of them:
//
//   dst = post_ops(src * weights + bias)
//
// with src and the weights dequantized as attributes.hpp says.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "benchjit/attributes.hpp"

namespace benchjit {

enum class Packing : std::uint8_t {
  in_each_call,  // Each call reads the plain weights, and packs them itself if that is faster.
  ahead,         // You call pack() once, and then pass Arg::packed_weights in place of Arg::weights.
};

// All tensors have the same rank, of 2 or more. The last two dimensions are the matrix, and the others are the batch.
// Each batch dimension equals dst's, or is 1 to broadcast.
//
// A group of elements of src or the weights may share a scale or a zero point: the last two dimensions of the scales
// need only divide the tensor's. For example, K / 32 by N scales give one to each 32 weights along K. The weights, and
// the zero points of both inputs, may be s4 or u4.
struct MatmulDesc {
  TensorDesc src;      // M by K.
  TensorDesc weights;  // K by N.
  TensorDesc dst;      // M by N.
  std::optional<TensorDesc> bias = std::nullopt;
  Attributes attributes{};
  Packing packing = Packing::in_each_call;
  // Lets the kernel round both inputs to bf16.
  bool may_round_to_bf16 = false;
  // If not 0, the kernel may quantize a floating-point src to s8, in blocks of this many elements along K. It must
  // divide K. A block's scale is its largest magnitude divided by 127.
  std::int64_t dynamic_quant = 0;
};

// Throws std::invalid_argument, naming the cause, if the description is invalid.
void validate(const MatmulDesc& desc);

// Reads src, the weights and any bias, and writes dst, which must not overlap them.
class Matmul : public Operation {
 public:
  explicit Matmul(const MatmulDesc& desc, const Options& options = {});

  // 0 unless the weights are packed ahead.
  std::size_t packed_bytes() const;

  // Packs the weights, with their scales and zero points, into packed_bytes() bytes. Calls must still pass the same
  // scales and zero points. The packed bytes may be moved, and are best aligned to 64. They serve every Matmul that
  // differs from this one only in M, dst, the bias, the post-ops or the threads.
  void pack(std::span<const Argument> arguments, void* packed, Caller* caller = nullptr) const;
  void pack(std::initializer_list<Argument> arguments, void* packed) const { pack(std::span(arguments), packed); }
};

}  // namespace benchjit
