// What the peers share: declining a problem, and reading its tensors as plain arrays.
#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <memory>
#include <numeric>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "benchjit_plugin.h"

namespace peer {

using Shape = std::vector<std::size_t>;

// Declines the problem unless it holds.
inline void require(bool holds, const std::string& reason) {
  if (!holds) throw std::invalid_argument(reason);
}

inline std::size_t product(Shape::const_iterator first, Shape::const_iterator end) {
  return std::accumulate(first, end, std::size_t{1}, std::multiplies());
}

inline bool is_integer(benchjit_type type) {
  return type == BENCHJIT_S32 || type == BENCHJIT_S8 || type == BENCHJIT_U8 || type == BENCHJIT_S64 ||
         type == BENCHJIT_S4 || type == BENCHJIT_U4;
}

// Null if the problem has no such argument.
inline const benchjit_tensor* find_tensor(const benchjit_problem& problem, int arg) {
  const int place = benchjit_find_argument(&problem, arg);
  return place < 0 ? nullptr : problem.arguments[place].tensor;
}

// The tensor's dimensions in the memory order of `model`. Declines the problem if the tensor has another order.
inline Shape shape_in_order_of(const benchjit_tensor& model, const benchjit_tensor& tensor,
                               const std::string& library) {
  require(tensor.block_count == 0, library + " has no blocked layouts");
  const auto varying = [&](const std::size_t* order) {
    Shape dims(order, order + tensor.rank);
    std::erase_if(dims, [&](std::size_t dim) { return tensor.dims[dim] == 1; });
    return dims;
  };
  require(varying(tensor.order) == varying(model.order), library + " takes only tensors that lie in one order");
  Shape shape;
  for (const std::size_t dim : std::span(model.order, model.rank))
    shape.push_back(static_cast<std::size_t>(tensor.dims[dim]));
  return shape;
}

// The position of dimension `dim` in the memory order of `model`.
inline std::size_t place_in_order(const benchjit_tensor& model, std::size_t dim) {
  return static_cast<std::size_t>(std::find(model.order, model.order + model.rank, dim) - model.order);
}

// Does the work of a plugin's `create`. `make` returns a State that has `impl()` and `run(call)`, or throws the reason
// for declining. A State that may pack also has `packs_weights()`, `packed_bytes()` and `set_weights(call)`.
template <class State, class Make>
const char* create_kernel(benchjit_kernel& kernel, const Make& make) {
  try {
    std::unique_ptr<State> state = make();
    kernel.impl = state->impl();
    kernel.run = [](const benchjit_call* call) { static_cast<State*>(call->state)->run(*call); };
    if constexpr (requires { state->packs_weights(); }) {
      if (state->packs_weights()) {
        kernel.packed_bytes = state->packed_bytes();
        kernel.set_weights = [](const benchjit_call* call) { static_cast<State*>(call->state)->set_weights(*call); };
      }
    }
    kernel.destroy = [](void* made) { delete static_cast<State*>(made); };
    kernel.state = state.release();
    return nullptr;
  } catch (const std::exception& refusal) {
    // It must outlive this call.
    thread_local std::string reason;
    return reason.assign(refusal.what()).c_str();
  }
}

}  // namespace peer
