#include "driver/drivers/import/record_fields.hpp"

#include <algorithm>
#include <charconv>
#include <span>

#include "driver/base/text.hpp"
#include "driver/drivers/import/logged_call.hpp"

namespace benchjit::driver {
namespace {

// From one field to the record's end.
using CommaParts = std::span<const std::string_view>;

bool starts_with_digit(std::string_view text) { return is_numeral(text.substr(0, 1)); }

bool has_several_dimensions(std::string_view text) {
  const std::size_t separator = text.find_first_of("x:");
  return separator != std::string_view::npos && is_numeral(text.substr(0, separator));
}

// A real parameter's fraction must be told from the dimensions, which come next and also start with a digit.
bool has_fraction_next(CommaParts parameters) {
  const std::string_view last = parameters[0].substr(parameters[0].rfind(' ') + 1);
  const std::string_view key = last.substr(0, last.find(':'));
  if (key != "alpha" && key != "beta" && key != "p" && key != "eps") return false;
  if (last.find('.') != std::string_view::npos || has_several_dimensions(parameters[1])) return false;
  // Another parameter follows the fraction, or the dimensions do.
  if (parameters[1].find(' ') != std::string_view::npos) return true;
  if (parameters.size() > 2 && has_several_dimensions(parameters[2])) return true;
  // With one dimension only their count tells: the fraction, the dimension, and the time's two parts.
  return parameters.size() > 4 && is_numeral(parameters[3]) && starts_with_digit(parameters[4]);
}

bool ends_at_decimal_comma(std::size_t field, CommaParts parts) {
  if (parts.size() < 2 || !starts_with_digit(parts[1])) return false;
  switch (field) {
    case attributes_field: return !parts[0].empty();  // No parameter starts with a digit.
    case parameters_field: return has_fraction_next(parts);
    case time_field: return is_numeral(parts[0]);
    default: return false;
  }
}

}  // namespace

std::vector<std::string_view> cut_into_fields(std::string& record) {
  std::vector<std::string_view> fields = split(record, ',');
  for (std::size_t field = attributes_field; field <= time_field && field < fields.size(); ++field) {
    while (ends_at_decimal_comma(field, CommaParts(fields).subspan(field))) {
      const std::string_view whole = fields[field];
      record[static_cast<std::size_t>(whole.data() - record.data()) + whole.size()] = '.';
      fields[field] = {whole.data(), whole.size() + 1 + fields[field + 1].size()};
      fields.erase(fields.begin() + static_cast<std::ptrdiff_t>(field) + 1);
    }
  }
  return fields;
}

std::optional<double> logged_ms(const std::vector<std::string_view>& fields) {
  if (fields.size() <= time_field) return std::nullopt;
  // The application's own output may follow it on the line.
  const std::string_view text = fields[time_field];
  double ms = -1;
  std::from_chars(text.data(), text.data() + text.size(), ms);
  return ms >= 0 && ms < 1e12 ? std::optional(ms) : std::nullopt;
}

}  // namespace benchjit::driver
