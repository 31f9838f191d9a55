// Which elements of the outputs depend on an input that is NaN or infinite.
#pragma once

#include <cstddef>
#include <deque>
#include <optional>

#include "driver/drivers/tensor/operation.hpp"
#include "reference/core/totals.hpp"

namespace benchjit::driver {

// An output's element depends on the inputs' elements at its own index, on all that are reduced to it, and on the whole
// of a row that is mixed.
class NonfiniteReach {
 public:
  NonfiniteReach(const TensorOperation& operation, const reference::Oracle& oracle, const Buffers& buffers,
                 const reference::Team& team);

  // For the element `place` of the strip that `at` is at.
  bool reaches(std::size_t output, const reference::Walk& at, std::size_t place);

 private:
  struct Source {
    std::size_t output;
    reference::Operand input;
    reference::Layout groups;                  // Of the input's elements that reach the same results.
    std::optional<reference::Totals> flags{};  // For each group, unless each has one element.
  };

  std::deque<Source> sources_;
  reference::Walker walker_;
};

}  // namespace benchjit::driver
