// Softmax and its logarithm along one axis, and their gradients.
#pragma once

#include <cstddef>
#include <cstdint>

#include "benchjit/attributes.hpp"

namespace benchjit {

// A row that is all -inf gives NaN, but zeros under `softmax_inf_as_zero`.
enum class SoftmaxAlgorithm : std::uint8_t { softmax, logsoftmax, softmax_inf_as_zero };

struct SoftmaxDesc {
  Direction direction = Direction::forward;
  SoftmaxAlgorithm algorithm = SoftmaxAlgorithm::softmax;
  std::size_t axis = 1;
  TensorDesc src;  // Also describes diff_src.
  TensorDesc dst;  // Also describes diff_dst.
  Attributes attributes{};

  bool operator==(const SoftmaxDesc&) const = default;
};

// Throws std::invalid_argument, naming the cause, if the description is invalid.
void validate(const SoftmaxDesc& desc);

// Forward, it reads src and writes dst. Backward, it reads dst and diff_dst, and writes diff_src.
// dst may be src, and diff_src may be diff_dst, if the two have the same layout and element size.
class Softmax : public Operation {
 public:
  explicit Softmax(const SoftmaxDesc& desc, const Options& options = {});
};

}  // namespace benchjit
