// Cuts a record of oneDNN's verbose output into its fields.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace benchjit::driver {

// Counted from the one after `exec`. What stands before that differs between versions.
enum LoggedField : std::size_t {
  engine_field,
  primitive_field,
  impl_field,
  direction_field,
  tensors_field,
  attributes_field,
  parameters_field,
  dimensions_field,
  time_field
};

// oneDNN writes numbers in its application's locale, so a comma may be a decimal one. Those become points in `record`,
// which the fields refer to.
std::vector<std::string_view> cut_into_fields(std::string& record);

// Nothing if the record is cut short, or has no time.
std::optional<double> logged_ms(const std::vector<std::string_view>& fields);

}  // namespace benchjit::driver
