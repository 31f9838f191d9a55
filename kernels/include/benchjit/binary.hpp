// A function of two tensors, element by element.
#pragma once

#include <optional>

#include "benchjit/attributes.hpp"

namespace benchjit {

// All are of one rank, and each dimension of an input is 1 or that of dst.
struct BinaryDesc {
  BinaryAlgorithm algorithm = BinaryAlgorithm::add;
  TensorDesc src;
  TensorDesc src1;
  TensorDesc dst;
  std::optional<TensorDesc> condition = std::nullopt;  // For `select`.
  Attributes attributes{};
};

// Throws std::invalid_argument, naming the cause, for what the operation doesn't define.
void validate(const BinaryDesc& desc);

// Reads src, src1 and any condition, and writes dst. dst may be an input of the same dimensions, layout and element
// size.
class Binary : public Operation {
 public:
  explicit Binary(const BinaryDesc& desc, const Options& options = {});
};

}  // namespace benchjit
