#include "driver/drivers/import/logged_call.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "driver/base/text.hpp"

namespace benchjit::driver {
namespace {

// TYPE:properties:blocked:TAG:STRIDES:flags, where the oldest versions have no strides.
std::optional<LoggedTensor> read_logged_tensor(std::string_view text) {
  const std::vector<std::string_view> parts = split(text, ':');
  if (parts[0] == "undef" || parts.size() < 5) return std::nullopt;
  if (parts[2] != "blocked") throw Inexpressible("calls on packed or sparse tensors");
  const bool has_strides = !parts[4].starts_with('f');
  const std::size_t flags = has_strides ? 5 : 4;
  if (flags < parts.size() && parts[flags] != "f0") throw Inexpressible("reorders that also compute a compensation");
  return LoggedTensor{parts[0], parts[3], has_strides ? parts[4] : ""};
}

// Before oneDNN 3.6 an underscore follows the role, where there is now a colon.
std::string_view role_of(std::string_view tensor) {
  for (const std::string_view gradient : {"diff_src", "diff_dst", "diff_wei", "diff_scale", "diff_shift"}) {
    if (tensor.starts_with(gradient)) return gradient;
  }
  return tensor.substr(0, tensor.find_first_of("_:"));
}

}  // namespace

bool is_numeral(std::string_view text) {
  return !text.empty() && text.find_first_not_of("0123456789") == std::string_view::npos;
}

std::optional<LoggedTensor> LoggedCall::find_tensor(std::initializer_list<std::string_view> roles, int index) const {
  for (const std::string_view text : split(tensors, ' ')) {
    const std::string_view role = role_of(text);
    if (role == text || std::ranges::count(roles, role) == 0) continue;
    if (index-- == 0) return read_logged_tensor(text.substr(role.size() + 1));
  }
  return std::nullopt;
}

LoggedTensor LoggedCall::tensor(std::initializer_list<std::string_view> roles, int index) const {
  if (const std::optional<LoggedTensor> found = find_tensor(roles, index)) return *found;
  throw std::invalid_argument(fmt::format("it gives no type and layout for {}", *roles.begin()));
}

std::optional<std::string_view> LoggedCall::find_parameter(std::string_view key) const {
  for (const std::string_view text : split(parameters, ' ')) {
    if (text.starts_with(key) && text.substr(key.size()).starts_with(':')) return text.substr(key.size() + 1);
  }
  return std::nullopt;
}

std::string_view LoggedCall::parameter(std::string_view key) const {
  if (const std::optional<std::string_view> found = find_parameter(key)) return *found;
  throw std::invalid_argument(fmt::format("it gives no {}", key));
}

}  // namespace benchjit::driver
