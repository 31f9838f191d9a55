// A function of each element, and its gradient.
#pragma once

#include "benchjit/attributes.hpp"

namespace benchjit {

struct EltwiseDesc {
  Direction direction = Direction::forward;
  EltwiseFunction function;
  TensorDesc src;  // Also describes dst, diff_dst and diff_src.
  Attributes attributes{};

  bool operator==(const EltwiseDesc&) const = default;
};

// Throws std::invalid_argument, naming the cause, if the description is invalid.
void validate(const EltwiseDesc& desc);

// Forward, it reads src and writes dst, which may be src.
// Backward, it reads diff_dst and src (dst for a `_dst` form), and writes diff_src, which may be diff_dst.
class Eltwise : public Operation {
 public:
  explicit Eltwise(const EltwiseDesc& desc, const Options& options = {});
};

}  // namespace benchjit
