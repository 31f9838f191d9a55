// A PReLU problem as its trial's parts see it: the tensors, their order, and the reference's view of them.
#pragma once

#include <array>
#include <cstddef>
#include <string_view>
#include <vector>

#include "benchjit/prelu.hpp"
#include "driver/drivers/prelu/problem.hpp"
#include "driver/harness/reference_types.hpp"
#include "driver/model/trial.hpp"
#include "reference/ops/prelu.hpp"

namespace benchjit::driver {

struct PreluTensors {
  // Places in Buffers. `output` is dst or diff_src; the last two are backward only.
  enum Slot : std::size_t { src, weights, output, diff_dst, diff_weights };

  explicit PreluTensors(const PreluProblem& problem)
      : desc(problem.desc()),
        propagation(problem.spec().propagation),
        in_place(problem.spec().in_place),
        truth{to_reference(desc.src.type), to_reference(desc.weights.type), to_reference(desc.src),
              to_reference(desc.weights)} {}

  bool backward() const { return desc.direction == Direction::backward; }

  // Whether there are gradients of the slopes that aren't one term each.
  bool has_sums() const { return backward() && desc.src.dims != desc.weights.dims; }

  // The input that passes through where x is positive.
  Slot passed() const { return backward() ? diff_dst : src; }

  static bool is_of_slopes(Slot slot) { return slot == weights || slot == diff_weights; }
  reference::Type type_of(Slot slot) const { return is_of_slopes(slot) ? truth.weights_type : truth.src_type; }
  const reference::Layout& layout_of(Slot slot) const { return is_of_slopes(slot) ? truth.weights : truth.src; }

  std::size_t bytes_of(Slot slot) const {
    return static_cast<std::size_t>(layout_of(slot).size()) * reference::bytes_of(type_of(slot));
  }

  std::string_view name_of(Slot slot) const {
    return std::array{"src", "weights", backward() ? "diff_src" : "dst", "diff_dst", "diff_weights"}[slot];
  }

  std::vector<Tensor> list() const {
    const auto tensor = [&](Slot slot, int file_id, Role role) {
      return Tensor{std::string(name_of(slot)), file_id, role, bytes_of(slot), reference::bytes_of(type_of(slot))};
    };
    std::vector tensors{tensor(src, 1, Role::input), tensor(weights, 33, Role::weights),
                        tensor(output, backward() ? 129 : 17, Role::output)};
    if (in_place) tensors[output].overwrites = passed();
    if (backward()) {
      tensors.insert(tensors.end(), {tensor(diff_dst, 145, Role::input), tensor(diff_weights, 161, Role::output)});
    }
    return tensors;
  }

  reference::PreluInputs inputs(const Buffers& buffers) const {
    return {buffers.at(src), buffers.at(weights), buffers.at(passed())};
  }

  PreluArgs arguments(const Buffers& buffers) const {
    return {.src = buffers.at(src),
            .weights = buffers.at(weights),
            .dst = backward() ? nullptr : buffers.at(output),
            .diff_dst = buffers.at(diff_dst),
            .diff_src = backward() ? buffers.at(output) : nullptr,
            .diff_weights = buffers.at(diff_weights),
            .scratch = buffers.scratch};
  }

  PreluDesc desc;
  Propagation propagation;
  bool in_place;
  reference::PreluProblem truth;
};

}  // namespace benchjit::driver
