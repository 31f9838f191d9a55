// Which elements of the outputs depend on an input that an allowance excuses.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <optional>

#include "driver/drivers/tensor/operation.hpp"
#include "reference/core/totals.hpp"

namespace benchjit::driver {

// An output's element depends on the inputs' elements at its own index, on all that are reduced to it, and on the whole
// of a row that is mixed.
class Reach {
 public:
  enum class Of : std::uint8_t {
    nonfinite,  // Any input that is NaN or infinite.
    subnormal,  // Any that is subnormal in its own type.
    outside,    // A source's element that isn't in the domain.
  };

  Reach(Of inputs, const SourceRange& domain, const TensorOperation& operation, const reference::Oracle& oracle,
        const Buffers& buffers);

  // For the element `place` of the strip that `at` is at.
  bool reaches(std::size_t output, const reference::Walk& at, std::size_t place);

 private:
  struct Picker {
    SourceRange domain;
    double least_normal = 0;  // If it is set, subnormal values are picked, and otherwise those outside the domain.

    double operator()(double value) const {
      return (least_normal > 0 ? value != 0 && std::fabs(value) < least_normal : !domain.holds(value)) ? 1 : 0;
    }
  };

  static std::optional<Picker> picker_for(Of inputs, const SourceRange& domain, const TensorOperation& operation,
                                          const Parameter& input);

  struct Source {
    std::size_t output;
    reference::Operand input;
    Picker picks;
    reference::Layout groups;                  // Of the input's elements that reach the same results.
    std::optional<reference::Totals> flags{};  // For each group, unless each has one element.
  };

  std::deque<Source> sources_;
  reference::Walker walker_;
};

}  // namespace benchjit::driver
