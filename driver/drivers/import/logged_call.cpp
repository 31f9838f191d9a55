#include "driver/drivers/import/logged_call.hpp"

#include <algorithm>
#include <charconv>
#include <span>

#include "driver/base/text.hpp"

namespace benchjit::driver {
namespace {

// TYPE:properties:blocked:TAG:STRIDES:flags[_maskMASK], where the oldest versions have no strides.
std::optional<LoggedTensor> read_logged_tensor(std::string_view text, bool may_be_packed) {
  constexpr std::string_view mask_mark = "_mask";
  const std::size_t mask_at = std::min(text.find(mask_mark), text.size());
  const std::vector<std::string_view> parts = split(text.substr(0, mask_at), ':');
  if (parts[0] == "undef" || parts.size() < 5) return std::nullopt;
  if (parts[2] != "blocked") throw Inexpressible("calls on packed or sparse tensors");
  const bool has_strides = !parts[4].starts_with('f');
  const std::size_t flags = has_strides ? 5 : 4;
  const bool is_compensated = flags < parts.size() && parts[flags] != "f0";
  if (is_compensated && !may_be_packed) throw Inexpressible("reorders that also compute a compensation");
  const bool was_any = parts[1].find('a') != std::string_view::npos;
  const bool has_blocks = parts[3].find_first_of("0123456789") != std::string_view::npos;
  return LoggedTensor{parts[0], parts[3], has_strides ? parts[4] : "",
                      text.substr(std::min(mask_at + mask_mark.size(), text.size())),
                      may_be_packed && (is_compensated || was_any || has_blocks)};
}

// Before oneDNN 3.6 an underscore follows the role, where there is now a colon.
std::string_view role_of(std::string_view tensor) {
  for (const std::string_view gradient : {"diff_src", "diff_dst", "diff_wei", "diff_scale", "diff_shift"}) {
    if (tensor.starts_with(gradient)) return gradient;
  }
  return tensor.substr(0, tensor.find_first_of("_:"));
}

// The record split at every comma, from one field to the end.
using CommaParts = std::span<const std::string_view>;

bool starts_with_digit(std::string_view text) { return is_numeral(text.substr(0, 1)); }

bool has_several_dimensions(std::string_view text) {
  const std::size_t separator = text.find_first_of("x:");
  return separator != std::string_view::npos && is_numeral(text.substr(0, separator));
}

// Whether the next comma is a decimal comma inside a parameter such as alpha. It might also be the comma before the
// dimensions, which start with a digit too.
bool has_fraction_next(CommaParts parameters) {
  const std::string_view last = parameters[0].substr(parameters[0].rfind(' ') + 1);
  const std::string_view key = last.substr(0, last.find(':'));
  if (key != "alpha" && key != "beta" && key != "p" && key != "eps") return false;
  if (last.find('.') != std::string_view::npos || has_several_dimensions(parameters[1])) return false;
  // It is a fraction if another parameter follows it, or the dimensions do.
  if (parameters[1].find(' ') != std::string_view::npos) return true;
  if (parameters.size() > 2 && has_several_dimensions(parameters[2])) return true;
  // A shape of one dimension looks like a fraction, so count the parts that are left. There must be a fraction, the
  // dimension, and the two parts of the time.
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

bool is_numeral(std::string_view text) {
  return !text.empty() && text.find_first_not_of("0123456789") == std::string_view::npos;
}

std::optional<LoggedTensor> LoggedCall::find_tensor(std::initializer_list<std::string_view> roles, int index) const {
  for (const std::string_view text : split(tensors, ' ')) {
    const std::string_view role = role_of(text);
    if (role == text || std::ranges::count(roles, role) == 0) continue;
    if (index-- == 0) return read_logged_tensor(text.substr(role.size() + 1), primitive == "matmul" && role == "wei");
  }
  return std::nullopt;
}

LoggedTensor LoggedCall::tensor(std::initializer_list<std::string_view> roles, int index) const {
  if (const std::optional<LoggedTensor> found = find_tensor(roles, index)) return *found;
  reject("it gives no type and layout for {}", *roles.begin());
}

std::optional<std::string_view> LoggedCall::find_parameter(std::string_view key) const {
  for (const std::string_view text : split(parameters, ' ')) {
    if (text.starts_with(key) && text.substr(key.size()).starts_with(':')) return text.substr(key.size() + 1);
  }
  return std::nullopt;
}

std::string_view LoggedCall::parameter(std::string_view key) const {
  if (const std::optional<std::string_view> found = find_parameter(key)) return *found;
  reject("it gives no {}", key);
}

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
