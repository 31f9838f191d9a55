// How the parts of a PReLU problem are written. Each parser throws std::invalid_argument with what would be right.
#pragma once

#include <array>
#include <string_view>

#include "driver/base/values.hpp"
#include "driver/drivers/prelu/problem.hpp"

namespace benchjit::driver {

inline constexpr std::array<Choice<Propagation>, 3> propagation_names{{
    {"FWD_D", Propagation::forward_training},
    {"FWD_I", Propagation::forward_inference},
    {"BWD_DW", Propagation::backward},
}};

// Unsigned 32- and 64-bit lanes, the table's last two rows, are for the other drivers.
inline constexpr auto prelu_type_table = std::span(data_type_table).first<data_type_table.size() - 2>();

inline constexpr std::array<std::string_view, 17> common_tags{
    "abx", "axb",  "aBx4b", "aBx8b", "aBx16b", "ABx16a16b", "any",     "nc",      "ncw",
    "nwc", "nchw", "nhwc",  "ncdhw", "ndhwc",  "nChw8c",    "nChw16c", "nCdhw16c"};

PreluShape parse_prelu_shape(std::string_view descriptor);
PreluTypes parse_prelu_types(std::string_view text);
PreluTags parse_prelu_tags(std::string_view text);

}  // namespace benchjit::driver
