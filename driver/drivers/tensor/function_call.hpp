// What an argument list comes to for one problem: the values that are passed, and how often the function is called.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <variant>
#include <vector>

#include "driver/drivers/tensor/operation.hpp"
#include "driver/model/argument_list.hpp"

namespace benchjit::driver {

struct FunctionCall {
  struct Address {
    std::size_t place;        // Among the tensors.
    std::int64_t step_bytes;  // From one call to the next.
  };

  struct Returned {
    Address address;
    DataType type;
  };

  using Value = std::variant<Address, std::int64_t, float>;

  std::vector<Value> arguments;
  std::optional<Returned> returned;  // Where a reduction's result goes.
  std::int64_t count = 1;
};

// Throws Declined if the list can't describe the problem.
FunctionCall plan_call(const TensorOperation& operation, std::span<const ListedArgument> list);

}  // namespace benchjit::driver
