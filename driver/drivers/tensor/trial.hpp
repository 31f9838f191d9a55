// The one trial of every tensor driver. It owns filling, padding, comparing and backends, and knows no operation.
#pragma once

#include <algorithm>
#include <memory>
#include <vector>

#include "driver/drivers/tensor/operation.hpp"

namespace benchjit::driver {

std::unique_ptr<Trial> start_tensor_trial(std::unique_ptr<const TensorOperation> operation, TrialContext& context);

// What FieldDriver asks of a Spec, beyond its fields. `Spec` also has `form` and `example` for its descriptors, and
// `operation()`. If its descriptors have two tensors, it has its own `draw`.
template <class Spec>
struct SpecOfOperation : TensorSpec {
  static std::vector<Spec> parse(std::string_view descriptor) {
    std::vector<Spec> specs(1);
    specs[0].shape = parse_shape(descriptor, Spec::form, Spec::example);
    return specs;
  }

  static std::string draw(Chance& chance) { return dims_text(draw_dims(chance)); }

  std::uint64_t work() const {
    try {
      return static_cast<const Spec*>(this)->operation()->work();
    } catch (const Declined&) {
      return 0;
    }
  }

  bool has_weights() const {
    if (work() == 0) return false;
    return std::ranges::count(static_cast<const Spec*>(this)->operation()->parameters(), Role::weights,
                              &Parameter::role) != 0;
  }

  std::unique_ptr<Trial> start(TrialContext& context) const {
    return start_tensor_trial(static_cast<const Spec*>(this)->operation(), context);
  }
};

}  // namespace benchjit::driver
