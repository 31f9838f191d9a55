// A copy into another layout or type.
#pragma once

#include "benchjit/attributes.hpp"

namespace benchjit {

// src and dst have the same dimensions.
struct ReorderDesc {
  TensorDesc src;
  TensorDesc dst;
  Attributes attributes{};

  bool operator==(const ReorderDesc&) const = default;
};

// Throws std::invalid_argument, naming the cause, if the description is invalid.
void validate(const ReorderDesc& desc);

// Reads src and writes dst, which must not overlap.
class Reorder : public Operation {
 public:
  explicit Reorder(const ReorderDesc& desc, const Options& options = {});
};

}  // namespace benchjit
