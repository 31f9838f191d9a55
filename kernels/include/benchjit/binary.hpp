// A function of two tensors, element by element.
#pragma once

#include <optional>

#include "benchjit/attributes.hpp"

namespace benchjit {

// All tensors have the same rank. Each dimension of an input equals dst's, or is 1 to broadcast.
struct BinaryDesc {
  BinaryAlgorithm algorithm = BinaryAlgorithm::add;
  TensorDesc src;
  TensorDesc src1;
  TensorDesc dst;
  std::optional<TensorDesc> condition = std::nullopt;  // For `select`.
  Attributes attributes{};

  bool operator==(const BinaryDesc&) const = default;
};

// Throws std::invalid_argument, naming the cause, if the description is invalid.
void validate(const BinaryDesc& desc);

// Reads src, src1 and any condition, and writes dst. dst may be an input of the same dimensions, layout and element
// size.
class Binary : public Operation {
 public:
  explicit Binary(const BinaryDesc& desc, const Options& options = {});
};

}  // namespace benchjit
