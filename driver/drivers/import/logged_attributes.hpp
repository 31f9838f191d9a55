// Respells the algorithms and the attributes in a log as options.
#pragma once

#include <string>
#include <string_view>

#include "driver/drivers/import/logged_call.hpp"

namespace benchjit::driver {

struct LoggedFunction {
  std::string algorithm;  // As an option spells it.
  std::string_view alpha;
  std::string_view beta;
};

// A function, of a primitive or a post-op, as oneDNN 3 has it.
LoggedFunction in_todays_terms(LoggedFunction logged, MajorVersion version);

// `eltwise_relu_use_dst_for_bwd` is `relu_dst`, and `binary_add` is `add`.
std::string algorithm_option(std::string_view logged);

// Only oneDNN 2 logs the value of a common scale or zero point. Where there is none, they are given 0.5 and 1.
void add_attributes(const LoggedCall& call, BatchLine& line);

}  // namespace benchjit::driver
