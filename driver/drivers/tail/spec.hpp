// One problem of --tail.
#pragma once

#include <array>
#include <cstdint>

#include "benchjit/data_type.hpp"
#include "driver/base/values.hpp"

namespace benchjit::driver {

enum class TailOperation : std::uint8_t { copy, sum, max };

inline constexpr auto tail_operation_names = std::to_array<Choice<TailOperation>>(
    {{"copy", TailOperation::copy}, {"sum", TailOperation::sum}, {"max", TailOperation::max}});

// Terms of up to 4 then sum exactly in f32.
inline constexpr int max_tail_count = 1 << 22;

struct TailSpec {
  DataType type;
  TailOperation operation;
  int count;

  bool copies() const { return operation == TailOperation::copy; }
  // Elements of 1 and 2 bytes are summed and compared as f32.
  DataType result_type() const { return copies() || bytes_of(type) >= 4 ? type : DataType::f32; }

  std::uint64_t work() const {
    return (copies() ? 2U : 1U) * static_cast<std::uint64_t>(count) * static_cast<std::uint64_t>(bytes_of(type));
  }
};

}  // namespace benchjit::driver
