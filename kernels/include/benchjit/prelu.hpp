// PReLU, forward and backward, as generated code: create once, run from any number of threads.
#pragma once

#include "benchjit/operation.hpp"
#include "benchjit/tensor.hpp"

namespace benchjit {

// dst, diff_dst and diff_src are described by `src`; diff_weights by `weights`.
struct PreluDesc {
  Direction direction = Direction::forward;
  TensorDesc src;
  TensorDesc weights;  // It has src's rank. Each dimension equals src's, or is 1 to broadcast.

  bool operator==(const PreluDesc&) const = default;
};

// Throws std::invalid_argument, naming the cause, if the description is invalid.
void validate(const PreluDesc& desc);

// `dst` may be `src`, and `diff_src` may be `diff_dst`. Pointers need only their element's alignment.
struct PreluArgs {
  const void* src = nullptr;
  const void* weights = nullptr;
  void* dst = nullptr;
  const void* diff_dst = nullptr;
  void* diff_src = nullptr;
  void* diff_weights = nullptr;
  // scratch_bytes() bytes, of any content and alignment, that no other call is using. If null, the call allocates its
  // own.
  void* scratch = nullptr;
};

using PreluOptions = Options;

class Prelu : public Operation {
 public:
  explicit Prelu(const PreluDesc& desc, const Options& options = {});

  // The same call as Operation's, with the tensors by name.
  void operator()(const PreluArgs& args, Caller* caller = nullptr) const;
};

}  // namespace benchjit
