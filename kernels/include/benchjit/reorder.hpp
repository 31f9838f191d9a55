// A copy into another layout or type.
#pragma once

#include "benchjit/attributes.hpp"

namespace benchjit {

// The two have the same dimensions.
struct ReorderDesc {
  TensorDesc src;
  TensorDesc dst;
  Attributes attributes{};
};

// Throws std::invalid_argument, naming the cause, for what the operation doesn't define.
void validate(const ReorderDesc& desc);

// src to dst, which must not overlap.
class Reorder : public Operation {
 public:
  explicit Reorder(const ReorderDesc& desc, const Options& options = {});
};

}  // namespace benchjit
